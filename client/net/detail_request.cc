#include "client/net/detail_request.h"

#include <utility>

#include "client/cache/frame_check.h"

namespace leeward {
namespace {

constexpr double kLeastMoveM = 0.25;
constexpr double kRenewalsALease = 3;
constexpr double kRetryS = 1;

}  // namespace

DetailRequester::DetailRequester(std::string name, uint64_t last_id, double lease_s)
    : name_(std::move(name)), last_id_(last_id), lease_s_(lease_s) {}

void DetailRequester::StartStream() {
  awaited_ = created_ = false;
  retry_s_ = 0;
}

bool DetailRequester::IsDue(double now_s) const {
  if (awaited_ || now_s < retry_s_) return false;
  if (!place_ || !sent_place_) return place_ || sent_place_;
  return !created_ || now_s >= sent_s_ + lease_s_ / kRenewalsALease ||
         place_->above_ground() != sent_place_->above_ground() ||
         Length(ToVector(place_->position_m()) - ToVector(sent_place_->position_m())) >=
             kLeastMoveM;
}

std::optional<v1::Command> DetailRequester::NextToSend(double now_s) {
  if (!IsDue(now_s)) return std::nullopt;
  v1::Command command;
  command.set_id(++last_id_);
  const auto put = [&](auto& message) {
    message.set_name(name_);
    *message.mutable_position_m() = place_->position_m();
    message.set_above_ground(place_->above_ground());
  };
  if (!place_) {
    command.mutable_remove_emitter()->set_name(name_);
  } else if (created_) {
    put(*command.mutable_move_emitter());
  } else {
    put(*command.mutable_create_emitter());
    command.mutable_create_emitter()->set_kind(v1::EMITTER_KIND_DETAIL);
    command.mutable_create_emitter()->set_lifetime_s(lease_s_);
  }
  sent_place_ = place_;
  sent_s_ = now_s;
  awaited_ = true;
  return command;
}

bool DetailRequester::Answer(const v1::CommandResult& result, double now_s) {
  if (!awaited_ || result.id() != last_id_) return false;
  awaited_ = false;
  const bool refused = result.code() != 0;
  // A move finds nothing if the lease has run out, which is no news.
  const bool gone = result.code() == static_cast<int>(absl::StatusCode::kNotFound);
  created_ = sent_place_ && !refused;
  if (refused && !gone) retry_s_ = now_s + kRetryS;
  return std::exchange(last_code_, result.code()) != result.code() && refused && !gone;
}

}  // namespace leeward
