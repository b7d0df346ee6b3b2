// The unary calls of greedy subjects: as many at once as a spectator may have, without pause.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "client/cli/commands.h"
#include "client/cli/participant.h"

namespace leeward::cli {

// They run on a thread of their own, and no answer is parsed.
class GreedyCalls {
 public:
  // Starts calling, with a token for each subject.
  GreedyCalls(const CommonOptions& common, const v1::WorldInfo& world,
              std::span<const std::string> tokens);
  ~GreedyCalls();

  // Cancels the calls that are under way, and gives the counts of the others.
  std::map<std::string, Demand> Finish();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace leeward::cli
