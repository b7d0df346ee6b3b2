// leeward-trial-report FOLDER: makes the GPU trial's report from what its steps have left there.
//
// The folder has `steps`, with a line "NAME STATUS EXIT_CODE SECONDS LIMIT_S [NOTE]" for each, and
// NAME.out and NAME.err. A step may have been killed in the middle of either. The report goes to
// standard output, and a summary to standard error. docs/gpu-trial.md lists the keys.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <string>

#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

namespace leeward {
namespace {

using Json = nlohmann::ordered_json;

// Each rate is of work that does not depend on the case's size.
constexpr std::pair<const char*, const char*> kSolverRates[] = {
    {"wind", "cells_per_second"},     {"river", "cells_per_second"},
    {"ripples", "cells_per_second"},  {"ocean", "texels_per_second"},
    {"liquid", "cells_per_second"},   {"gas", "cells_per_second"},
    {"sph", "particles_per_second"},  {"mpm", "particles_per_second"},
    {"surface", "texels_per_second"}, {"deform", "projections_per_second"}};

struct Mark {
  const char* name;
  const char* pointer;  // Into the report.
  double bound;
  bool is_most;
};
constexpr Mark kH100Marks[] = {
    {"wind_roofline_fraction", "/solvers/wind/cuda/roofline_fraction", 0.7, false},
    {"demo_tick_ms", "/demo/tick_ms", 5, true},
    {"river_cells_per_second", "/solvers/river/cuda/cells_per_second", 5e9, false},
    {"flip_step_ms", "/solvers/liquid/cuda/step_ms", 1e3 / 30, true},
    {"mpm_particles_per_second", "/solvers/mpm/cuda/particles_per_second", 5e8, false}};

// Null if there is nothing there.
Json At(const Json& json, const std::string& pointer) {
  const Json::json_pointer path(pointer);
  return json.contains(path) ? json.at(path) : Json();
}

Json Ratio(const Json& over, const Json& under) {
  if (!over.is_number() || !under.is_number() || under == 0) return nullptr;
  return over.get<double>() / under.get<double>();
}

class Trial {
 public:
  explicit Trial(std::filesystem::path folder) : folder_(std::move(folder)) {
    std::ifstream list(folder_ / "steps");
    std::string name, status, note;
    for (int code = 0, seconds = 0, limit_s = 0;
         list >> name >> status >> code >> seconds >> limit_s;) {
      std::getline(list, note);
      Json& step = steps_[name] = {{"status", status}, {"seconds", seconds}, {"limit_s", limit_s}};
      if (status == "failed") step["exit_code"] = code;
      if (status != "passed")
        step["reason"] = note.empty() ? LastLine(name + ".err") : note.substr(1);
    }
  }

  const Json& steps() const { return steps_; }

  // What the step printed, or null.
  Json Output(const std::string& step) {
    Json output = Json::parse(Text(step + ".out"), nullptr, false);
    if (output.is_object()) return output;
    Correct(step, "failed", "it printed no JSON");
    return nullptr;
  }

  // The name and the counters of the step's benchmark, or null.
  Json Benchmark(const std::string& step) {
    const Json run = At(Output(step), "/benchmarks/0");
    if (!run.is_object()) {
      Correct(step, "failed", "it ran no benchmark");
      return nullptr;
    }
    if (run.contains("error_message")) {
      const std::string why = run["error_message"];
      constexpr std::string_view kSkipped = "skipped: ";
      const bool skipped = why.starts_with(kSkipped);
      Correct(step, skipped ? "skipped" : "failed", why.substr(skipped ? kSkipped.size() : 0));
      return nullptr;
    }
    const std::string name = run.value("name", "");
    Json result = {{"benchmark", name.substr(0, name.find("/iterations:"))}};
    // Google Benchmark's own keys come first.
    bool counters = false;
    for (const auto& [key, value] : run.items()) {
      if (counters && value.is_number()) result[key] = value;
      counters |= key == "time_unit";
    }
    return result;
  }

  Json Sanitizer(const std::string& step) {
    const std::string summary = LastLine(step + ".out", "SUMMARY");
    if (summary.empty()) Correct(step, "failed", "it printed no summary");
    if (!summary.empty() && At(steps_, "/" + step + "/status") == "failed")
      steps_[step]["reason"] = summary;
    return {{"status", At(steps_, "/" + step + "/status")},
            {"summary", summary.empty() ? Json() : Json(summary)}};
  }

 private:
  std::string Text(const std::string& file) const {
    std::ostringstream text;
    text << std::ifstream(folder_ / file).rdbuf();
    return text.str();
  }

  std::string LastLine(const std::string& file, const std::string& containing = "") const {
    std::istringstream lines(Text(file));
    std::string last;
    for (std::string line; std::getline(lines, line);) {
      if (!line.empty() && line.find(containing) != std::string::npos) last = line.substr(0, 1000);
    }
    return last;
  }

  // For a step whose exit code said that it had passed.
  void Correct(const std::string& step, const char* status, const std::string& reason) {
    if (At(steps_, "/" + step + "/status") != "passed") return;
    steps_[step]["status"] = status;
    steps_[step]["reason"] = reason;
  }

  std::filesystem::path folder_;
  Json steps_ = Json::object();
};

Json CompareSolvers(Trial& trial) {
  Json solvers;
  for (const auto& [name, rate] : kSolverRates) {
    Json& solver = solvers[name] = {{"rate", rate},
                                    {"cuda", trial.Benchmark(std::string(name) + "-cuda")},
                                    {"cpu", trial.Benchmark(std::string(name) + "-cpu")}};
    solver["times_one_core"] =
        Ratio(At(solver, std::string("/cuda/") + rate), At(solver, std::string("/cpu/") + rate));
  }
  return solvers;
}

Json CheckMarks(const Json& report, bool small) {
  Json marks;
  for (const auto& [name, pointer, bound, is_most] : kH100Marks) {
    const Json value = At(report, pointer);
    const bool known = value.is_number() && !small;
    marks[name] = {{"value", value},
                   {is_most ? "at_most" : "at_least", bound},
                   {"met", known ? Json(is_most ? value <= bound : value >= bound) : Json()}};
  }
  return marks;
}

const char* VerdictOn(const Json& report) {
  if (At(report, "/card/usable") == false) return "no_gpu";
  std::map<std::string, int> counts;
  for (const Json& step : report["steps"]) ++counts[step["status"]];
  if (counts["failed"] + counts["timed_out"] > 0) return "failed";
  return counts["not_run"] > 0 || counts["passed"] == 0 ? "incomplete" : "passed";
}

Json MakeReport(const std::filesystem::path& folder, bool small) {
  Trial trial(folder);
  Json report = {{"format", 1},
                 {"verdict", nullptr},
                 {"sizes", small ? "small" : "full"},
                 {"card", trial.Output("card")},
                 {"marks", nullptr},
                 {"selftest", trial.Output("selftest")}};
  for (const char* tool : {"memcheck", "racecheck", "initcheck"})
    report["sanitizer"][tool] = trial.Sanitizer(tool);
  report["launch"] = trial.Benchmark("launch");
  report["solvers"] = CompareSolvers(trial);
  Json& demo = report["demo"] = trial.Output("demo");
  if (const Json tick_s = Ratio(At(demo, "/wall_s"), At(demo, "/tick")); tick_s.is_number())
    demo["tick_ms"] = 1e3 * tick_s.get<double>();
  report["load"] = trial.Output("load");
  report["marks"] = CheckMarks(report, small);
  report["steps"] = trial.steps();
  report["verdict"] = VerdictOn(report);
  return report;
}

std::string Figure(const Json& value) {
  return value.is_number() ? absl::StrFormat("%.3g", value.get<double>()) : "-";
}

void Summarise(const Json& report) {
  if (report["verdict"] == "no_gpu") {
    absl::FPrintF(stderr, "Nothing was tried: %s\n", report["card"].value("reason", ""));
    return;
  }
  constexpr char kRow[] = "%-9s %-24s %10s %10s %10s %10s\n";
  absl::FPrintF(stderr, kRow, "solver", "rate", "GPU", "one core", "times", "roofline");
  for (const auto& [name, solver] : report["solvers"].items()) {
    const std::string rate = solver["rate"];
    absl::FPrintF(stderr, kRow, name, rate, Figure(At(solver, "/cuda/" + rate)),
                  Figure(At(solver, "/cpu/" + rate)), Figure(solver["times_one_core"]),
                  Figure(At(solver, "/cuda/roofline_fraction")));
  }
  for (const auto& [name, mark] : report["marks"].items()) {
    if (mark["met"].is_null()) continue;
    absl::FPrintF(stderr, "%s is %s, which %s the mark for an H100\n", name, Figure(mark["value"]),
                  mark["met"] == true ? "meets" : "misses");
  }
  for (const Json& trial : At(report, "/selftest/skipped"))
    absl::FPrintF(stderr, "selftest skipped the %s\n", trial.get<std::string>());
  for (const auto& [name, step] : report["steps"].items()) {
    if (step["status"] == "passed") continue;
    absl::FPrintF(stderr, "%s: %s: %s\n", name, step.value("status", ""), step.value("reason", ""));
  }
  absl::FPrintF(stderr, "Verdict: %s\n", report.value("verdict", ""));
}

}  // namespace
}  // namespace leeward

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: leeward-trial-report FOLDER [--small]\n";
    return 2;
  }
  try {
    const leeward::Json report =
        leeward::MakeReport(argv[1], argc > 2 && std::string_view(argv[2]) == "--small");
    // A program that crashed may have printed anything.
    std::cout << report.dump(2, ' ', false, leeward::Json::error_handler_t::replace) << '\n';
    leeward::Summarise(report);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "leeward-trial-report: " << error.what() << '\n';
    return 1;
  }
}
