#include "server/rpc/play_session.h"

#include <algorithm>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "kernels/status.h"

namespace leeward {
namespace {

// No batch that the server could take is longer, so a longer one is answered only this far.
constexpr int kMostRefusals = 1024;
// Only the first results of a refused batch repeat the reason, or they would swamp the budget.
constexpr size_t kMostReasons = 16;
constexpr size_t kLongestReason = 400;

std::string MakeUpOwner() {
  std::random_device entropy;
  return absl::StrFormat("stream-%08x%08x", entropy(), entropy());
}

// A reason may quote the client's own text, cut short in mid-character. A frame with that in it
// would not parse.
std::string ShortAscii(const absl::Status& reason) {
  std::string text(reason.message().substr(0, kLongestReason));
  std::ranges::replace_if(text, [](unsigned char c) { return c > 127; }, '?');
  return text;
}

std::vector<v1::CommandResult> Refusals(const std::vector<uint64_t>& ids,
                                        const absl::Status& reason) {
  std::vector<v1::CommandResult> results(ids.size());
  for (size_t index = 0; index < ids.size(); ++index) {
    results[index].set_id(ids[index]);
    results[index].set_code(static_cast<int>(reason.code()));
    results[index].set_message(index < kMostReasons ? ShortAscii(reason) : "its batch was refused");
  }
  return results;
}

}  // namespace

PlaySession::PlaySession(const Limits& limits, Gate& gate, Caller caller,
                         std::weak_ptr<FrameSink> sink)
    : limits_(limits), gate_(gate), caller_(std::move(caller)), sink_(std::move(sink)) {}

absl::Status PlaySession::Open() {
  LW_ASSIGN_OR_RETURN(seat_, gate_.TakeSeat(caller_, Gate::kStream));
  return gate_.Count(caller_, Gate::kJoins, Allowance::Clock::now());
}

absl::Status PlaySession::CheckToken() const { return caller_.CheckTime(UnixTimeS()); }

void PlaySession::Leave() {
  seat_.reset();
  if (subscriber_) subscriber_->Leave();
}

absl::Status PlaySession::Renew(const v1::PlayRequest& request) {
  if (request.has_join() == (subscriber_ != nullptr)) {
    return Invalid("join must be in a stream's first request, and in no other");
  }
  if (!request.token().empty()) {
    LW_ASSIGN_OR_RETURN(caller_, gate_.Renew(caller_, request.token()));
  }
  return CheckToken();
}

absl::Status PlaySession::CheckJoin(const v1::PlayRequest& request) {
  LW_RETURN_IF_ERROR(Renew(request));
  if (request.join().relay()) LW_RETURN_IF_ERROR(caller_.MayAs(Role::kAuthority, "relay a world"));
  return CheckOwner(request.join().owner());
}

absl::Status PlaySession::Join(std::unique_ptr<Venue> venue, v1::PlayRequest& request) {
  venue_ = std::move(venue);
  LW_ASSIGN_OR_RETURN(owner_, caller_.OwnerFor(request.join().owner()));
  if (owner_.empty()) owner_ = MakeUpOwner();
  return Follow(request);
}

absl::Status PlaySession::Handle(v1::PlayRequest& request) {
  LW_RETURN_IF_ERROR(Renew(request));
  return Follow(request);
}

absl::StatusOr<Interest> PlaySession::ReadInterest(const v1::Interest& request,
                                                   const v1::WorldInfo& world) const {
  StreamLimits limits = limits_.stream;
  limits.max_places *= caller_.LimitFactor(gate_.limits());
  const double player_kbps = gate_.limits().max_player_budget_kbps;
  if (caller_.role < Role::kAuthority && player_kbps < limits.max_budget_kbps) {
    limits.max_budget_kbps = player_kbps;
    limits.budget_flag = "--max-player-budget-kbps";
  }
  return CheckInterest(request, world, limits);
}

absl::Status PlaySession::Follow(v1::PlayRequest& request) {
  LW_ASSIGN_OR_RETURN(const std::shared_ptr<Streamer> streamer, venue_->streamer());
  const v1::WorldInfo& world = streamer->settings().world;
  LW_RETURN_IF_ERROR(caller_.MayUse(world.name()));

  std::optional<Interest> interest;
  if (request.has_interest()) {
    LW_ASSIGN_OR_RETURN(interest, ReadInterest(request.interest(), world));
    interest->owner = IdOf(owner_, "");
    interest->subject = caller_.has_token() ? IdOf(caller_.subject, "") : interest->owner;
    interest->player = caller_.role < Role::kAuthority;
  }
  if (!subscriber_) {
    const auto kind = request.join().relay() ? Subscriber::Kind::kRelay : Subscriber::Kind::kClient;
    LW_ASSIGN_OR_RETURN(subscriber_, streamer->Subscribe(sink_, std::move(interest), kind));
  } else if (interest) {
    subscriber_->SetInterest(*std::move(interest));
  }
  if (subscriber_->is_relay()) {
    if (request.has_interest() || request.has_batch())
      return Invalid("a relay's stream has no interest or batch; leave join.relay unset");
    return FollowRelay(request.feed());
  }
  if (!request.batch().commands().empty()) Submit(std::move(*request.mutable_batch()));
  return absl::OkStatus();
}

void PlaySession::Submit(v1::CommandBatch batch) {
  std::vector<uint64_t> ids(std::min(batch.commands_size(), kMostRefusals));
  for (int index = 0; index < std::ssize(ids); ++index) ids[index] = batch.commands(index).id();
  // Bodies come every tick, and a result for each would swamp the budget.
  const bool brief = std::ranges::all_of(batch.commands(), &v1::Command::has_set_body);
  if (brief) ids = {batch.commands().rbegin()->id()};
  venue_->Submit(caller_, owner_, std::move(batch),
                 [subscriber = subscriber_, ids = std::move(ids),
                  brief](const CommandQueue::Results& results) {
                   std::vector<v1::CommandResult> answers =
                       results.ok() ? *results : Refusals(ids, results.status());
                   std::erase_if(answers, [&](const v1::CommandResult& answer) {
                     return brief && answer.id() != ids.back() && answer.message().empty();
                   });
                   subscriber->Answer(answers);
                 });
}

// An authority may act as any owner, so a relay gains nothing by naming its clients.
absl::Status PlaySession::FollowRelay(const std::string& feed) {
  peer::v1::FeedRequest request;
  if (!request.ParseFromString(feed)) return Invalid("feed cannot be parsed");
  for (const peer::v1::FeedRequest::Batch& batch : request.batches()) {
    const auto role =
        static_cast<Role>(std::min(batch.role(), static_cast<uint32_t>(caller_.role)));
    const auto done = [subscriber = subscriber_,
                       ticket = batch.ticket()](const CommandQueue::Results& results) {
      peer::v1::Answer answer;
      answer.set_ticket(ticket);
      answer.set_code(static_cast<int>(results.status().code()));
      answer.set_message(ShortAscii(results.status()));
      if (results.ok()) answer.mutable_results()->Add(results->begin(), results->end());
      subscriber->Answer(answer);
    };
    if (v1::CommandBatch commands; commands.ParseFromString(batch.batch())) {
      venue_->Submit({batch.subject(), role}, batch.owner(), std::move(commands), done);
    } else {
      done(Invalid("batch cannot be parsed"));
    }
  }
  request.clear_batches();
  if (request.ByteSizeLong() > 0) subscriber_->AddFeedRequest(peer::v1::FeedRequest(request));
  return absl::OkStatus();
}

}  // namespace leeward
