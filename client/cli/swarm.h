// Many players, each on a connection of its own, and all on one thread.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/participant.h"
#include "client/cli/signer.h"

namespace leeward::cli {

// The participants of one swarm.
struct Crowd {
  // Its names are new, since under an earlier run's its commands would be taken for retries.
  explicit Crowd(const char* kind);
  std::string NameOf(int subject) const;

  std::string prefix;
  std::vector<Participant*> members;
  double period_s = 1;  // Between each one's acts.
};

// Its methods are for one thread, which is not the one that plays.
class Swarm {
 public:
  // Starts connecting the players, at the options' rate. They and the other arguments must outlive
  // the swarm. With a signer, each player has a token of its own, and otherwise the common one.
  Swarm(const CommonOptions& common, const LoadOptions& options, const Signer* signer,
        const Crowd& crowd);
  // Closes every connection.
  ~Swarm();

  // Starts and stops the commands, and the counting of frames.
  void SetMeasuring(bool measuring);
  Tally tally() const;
  // Whether a player has yet to get its first frame or an error, or to see one of its commands.
  bool Waiting() const;
  // Ends the streams. Commands still unseen, and players never answered, count as errors.
  Tally Finish();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace leeward::cli
