#include "client/cli/load_report.h"

#include <absl/strings/str_join.h>

#include "client/cli/json.h"
#include "kernels/status.h"
#include "kernels/text.h"

namespace leeward::cli {
namespace {

using Figure = std::optional<double>;

Json JsonOf(const Figure& figure) { return figure ? Json(*figure) : Json(); }

Json JsonOf(const Distribution& values) {
  return {{"p50", JsonOf(values.Percentile(50))},
          {"p90", JsonOf(values.Percentile(90))},
          {"p99", JsonOf(values.Percentile(99))},
          {"max", JsonOf(values.Percentile(100))},
          {"count", values.count()}};
}

std::string ToText(const Figure& figure, int decimals, const std::string& unit = "") {
  return figure ? absl::StrFormat("%.*f%s", decimals, *figure, unit) : "-";
}

double KbitPerClient(const LoadReport& report) {
  return report.tally.bytes / 125.0 / report.seconds /
         std::max<uint64_t>(report.tally.clients_connected, 1);
}

// A threshold on something that was not measured is missed.
std::vector<std::string> Failures(const LoadReport& report, const LoadThresholds& limits) {
  std::vector<std::string> failures;
  const auto check = [&](const char* flag, const Figure& limit, const Figure& value, int sign = 1) {
    if (!limit || (value && sign * *value <= sign * *limit)) return;
    failures.push_back(absl::StrFormat(
        "%s %g (%s)", flag, *limit, value ? absl::StrFormat("was %.4g", *value) : "not measured"));
  };
  const Tally& tally = report.tally;
  check("--max-errors", limits.errors, tally.errors);
  check("--max-over-budget", limits.over_budget, tally.clients_over_budget);
  check("--max-frame-age-ms", limits.frame_age_ms, tally.frame_age_ms.Percentile(99));
  check("--max-command-to-frame-ms", limits.command_to_frame_ms,
        tally.command_to_frame_ms.Percentile(99));
  check("--max-join-ms", limits.join_ms, tally.join_ms.Percentile(99));
  check("--max-error-mps", limits.velocity_error_mps, report.velocity_rms_error_mps);
  check("--max-server-kb", limits.server_kb_per_client, report.server_kb_per_client);
  check("--min-realtime", limits.realtime_factor, report.realtime_factor, -1);
  const Sightings& seen = report.sightings;
  check("--min-agreed", limits.agreed_share, seen.wind_agreed.value(), -1);
  check("--min-water-agreed", limits.water_agreed_share, seen.water_agreed.value(), -1);
  check("--min-wakes", limits.wake_share, seen.wakes.value(), -1);
  return failures;
}

double GreedyKbit(const LoadReport& report) {
  return report.greed.bytes / 125.0 / report.greed_seconds;
}

Json GreedJson(const LoadReport& report, const LoadOptions& options) {
  if (options.greedy == 0) return {};
  Json demands = Json::object();
  for (const auto& [name, demand] : report.greed.demands) {
    demands[name] = {{"sent", demand.sent}, {"refused", demand.refused}};
  }
  return {{"subjects", options.greedy},           {"streams", report.greed.clients_connected},
          {"streams_ended", report.greed.errors}, {"end_messages", report.greed.error_messages},
          {"kbit", GreedyKbit(report)},           {"demands", demands}};
}

Json ReportJson(const LoadReport& report, const LoadOptions& options) {
  const Tally& tally = report.tally;
  return {{"clients", options.clients},
          {"clients_connected", tally.clients_connected},
          {"tcp_connections", report.tcp_connections},
          {"seconds", report.seconds},
          {"errors", tally.errors},
          {"error_messages", tally.error_messages},
          {"frames", tally.frames},
          {"commands", tally.commands},
          {"retries", tally.retries},
          {"reconnects", tally.reconnects},
          {"token_renewals", tally.token_renewals},
          {"frame_age_ms", JsonOf(tally.frame_age_ms)},
          {"command_to_frame_ms", JsonOf(tally.command_to_frame_ms)},
          {"join_ms", JsonOf(tally.join_ms)},
          {"kbit_per_client", KbitPerClient(report)},
          {"clients_over_budget", tally.clients_over_budget},
          {"velocity_rms_error_mps", JsonOf(report.velocity_rms_error_mps)},
          {"verified_samples", report.verified_samples},
          {"agreed_share", JsonOf(report.sightings.wind_agreed.value())},
          {"gameplay_samples", report.sightings.wind_agreed.count},
          {"water_agreed_share", JsonOf(report.sightings.water_agreed.value())},
          {"wake_share", JsonOf(report.sightings.wakes.value())},
          {"boats", report.sightings.wakes.count},
          {"greedy", GreedJson(report, options)},
          {"realtime_factor", JsonOf(report.realtime_factor)},
          {"server_kb_per_client", JsonOf(report.server_kb_per_client)},
          {"load_cores", report.load_cores}};
}

void PrintShare(const char* name, const Share& share, const char* things) {
  PrintOut("%-18s %s, of %d %s\n", name, ToText(share.value(), 4), share.count, things);
}

void PrintErrors(const char* name, const Tally& tally) {
  PrintOut("%-18s %d\n", name, tally.errors);
  for (const auto& [message, count] : tally.error_messages) {
    PrintOut("  %d x %s\n", count, message);
  }
}

void PrintGreed(const LoadReport& report, const LoadOptions& options) {
  PrintOut("\ngreedy             %d subjects, with %d streams and %.0f kbit/s in all\n",
           options.greedy, report.greed.clients_connected, GreedyKbit(report));
  for (const auto& [name, demand] : report.greed.demands) {
    PrintOut("%-18s %d sent, %d refused\n", name, demand.sent, demand.refused);
  }
  PrintErrors("streams ended", report.greed);
}

void PrintText(const LoadReport& report, const LoadOptions& options) {
  const Tally& tally = report.tally;
  PrintOut("%-18s %8s %8s %8s %8s %9s\n", "ms", "p50", "p90", "p99", "max", "count");
  const auto print_row = [](const char* name, const Distribution& values) {
    PrintOut("%-18s", name);
    for (const double percent : {50, 90, 99, 100}) {
      PrintOut(" %8s", ToText(values.Percentile(percent), 1));
    }
    PrintOut(" %9d\n", values.count());
  };
  print_row("frame age", tally.frame_age_ms);
  print_row("command to frame", tally.command_to_frame_ms);
  print_row("join", tally.join_ms);
  PrintOut("\nclients            %d of %d, on %d TCP connections, with %d reconnects\n",
           tally.clients_connected, options.clients, report.tcp_connections, tally.reconnects);
  PrintOut("bandwidth          %.1f kbit/s a client, with %d over the budget of %g\n",
           KbitPerClient(report), tally.clients_over_budget, options.budget_kbps);
  PrintOut("velocity error     %s, over %d samples\n",
           ToText(report.velocity_rms_error_mps, 3, " m/s RMS"), report.verified_samples);
  PrintShare("agreed share", report.sightings.wind_agreed, "gameplay samples");
  PrintShare("water agreed share", report.sightings.water_agreed, "samples");
  PrintShare("wake share", report.sightings.wakes, "boats");
  PrintOut("world speed        %s\n", ToText(report.realtime_factor, 3, " of real time"));
  PrintOut("server memory      %s\n", ToText(report.server_kb_per_client, 0, " KB a client"));
  PrintOut("this program       %.2f cores\n", report.load_cores);
  PrintErrors("errors", tally);
  if (options.greedy > 0) PrintGreed(report, options);
}

}  // namespace

absl::Status Conclude(const LoadReport& report, const LoadOptions& options, bool json) {
  const std::vector<std::string> failures = Failures(report, options.thresholds);
  if (json) {
    Json result = ReportJson(report, options);
    result["passed"] = failures.empty();
    PrintJson(result);
  } else {
    PrintText(report, options);
    std::fflush(stdout);
  }
  if (failures.empty()) return absl::OkStatus();
  return absl::AbortedError("the load test missed " + absl::StrJoin(failures, ", "));
}

}  // namespace leeward::cli
