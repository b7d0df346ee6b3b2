#include "server/cli/series.h"

#include <cerrno>
#include <cmath>
#include <cstring>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "kernels/status.h"
#include "kernels/text.h"
#include "server/layers/table.h"

namespace leeward {
namespace {

// Always in quotes. An apostrophe keeps a spreadsheet from running it as a formula.
std::string TextCell(const std::string& text) {
  const bool formula = !text.empty() && absl::StrContains("=+-@\t\r", text.front());
  return absl::StrCat(formula ? ",\"'" : ",\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string NumberCells(const std::vector<Reading>& readings) {
  std::string cells;
  for (const Reading& reading : readings) {
    cells += ',';
    // Adding zero drops the sign of -0.
    if (!std::isnan(reading.value)) absl::StrAppendFormat(&cells, "%.7g", reading.value + 0.0);
  }
  return cells;
}

std::string TitleCells(const std::vector<Reading>& readings) {
  std::string cells;
  for (const Reading& reading : readings) absl::StrAppend(&cells, ",", reading.name);
  return cells;
}

size_t CountCells(const std::string& titles) { return std::ranges::count(titles, ','); }

std::string LabelOf(const Json& probe, size_t index) {
  const std::string name = probe.value("name", "");
  return name.empty() ? absl::StrCat(index + 1) : name;
}

// To a width in characters, which in UTF-8 may have several bytes.
std::string Padded(const std::string& label) {
  const int64_t length = std::ranges::count_if(label, [](char c) { return (c & 0xc0) != 0x80; });
  return label + std::string(std::max<int64_t>(32 - length, 0), ' ');
}

void PrintPeaks(const std::string& label, const Json& peaks) {
  for (const auto& [reading, peak] : peaks.items()) {
    PrintOut("  %s %-17s %12.3f at %.2f s\n", Padded(label), reading, peak.value("value", 0.0),
             peak.value("time_s", 0.0));
  }
}

void PrintArrivals(const Json& probes, double rise_m) {
  if (probes.empty() || !probes[0].contains("flood_arrival_s")) return;
  PrintOut("The flood's arrival, as a rise of %g m:\n", rise_m);
  for (size_t index = 0; index < probes.size(); ++index) {
    const Json& arrival = probes[index]["flood_arrival_s"];
    PrintOut("  %s %s\n", Padded("probe " + LabelOf(probes[index], index)),
             arrival.is_null() ? "none" : absl::StrFormat("at %.2f s", arrival.get<double>()));
  }
}

}  // namespace

void Peaks::Note(const std::vector<Reading>& readings, double time_s) {
  peaks_.resize(readings.size());
  for (size_t index = 0; index < readings.size(); ++index) {
    const Reading& reading = readings[index];
    Peak& peak = peaks_[index];
    if (!reading.has_peak || std::isnan(reading.value)) continue;
    if (peak.name == nullptr || reading.value > peak.value)
      peak = {reading.name, reading.value, time_s};
  }
}

Json Peaks::Describe() const {
  Json peaks = Json::object();
  for (const Peak& peak : peaks_) {
    if (peak.name != nullptr) peaks[peak.name] = {{"value", peak.value}, {"time_s", peak.time_s}};
  }
  return peaks;
}

Series::Series(Simulation& simulation, const Probes& probes, std::filesystem::path path,
               double flood_rise_m)
    : simulation_(simulation),
      probes_(probes),
      path_(std::move(path)),
      flood_rise_m_(flood_rise_m),
      has_volumes_(HasLayer(simulation.description(), "volumes")),
      request_(probes.request) {
  request_.set_bodies(true);
  request_.set_volumes(true);
  request_.set_deformables(true);
}

void Series::Begin(const v1::SampleResponse& first) {
  for (const v1::PointSample& sample : first.samples())
    histories_.push_back({.first_depth_m = FloodDepthOf(sample)});
  std::string probe_titles, load_titles;
  if (!first.samples().empty()) {
    probe_titles = request_.cells().empty() ? ",x_m,y_m,above_ground_m" : ",cell";
    probe_titles += TitleCells(ReadingsOf(first.samples(0), has_volumes_));
  }
  if (!first.bodies().empty() || !first.deformables().empty() || has_volumes_)
    load_titles = ",owner,source" + TitleCells(ReadingsOf(LoadReading{}));
  probe_columns_ = CountCells(probe_titles);
  load_columns_ = CountCells(load_titles);
  file_.open(path_, std::ios::binary);
  file_ << "time_s,kind,name" << probe_titles << load_titles << '\n';
}

std::string Series::ProbeRow(int probe, const std::vector<Reading>& readings) const {
  const ProbeLine& line = probes_.lines[probe];
  const auto [x, y, z] = line.place_m;
  return absl::StrCat("probe", TextCell(line.name.empty() ? absl::StrCat(probe + 1) : line.name),
                      request_.cells().empty() ? absl::StrFormat(",%.12g,%.12g,%.12g", x, y, z)
                                               : absl::StrCat(",", request_.cells(probe)),
                      NumberCells(readings), std::string(load_columns_, ','));
}

std::string Series::LoadRow(const LoadReading& load) const {
  return absl::StrCat(load.kind, TextCell(load.name), std::string(probe_columns_, ','),
                      TextCell(load.owner), TextCell(load.source), NumberCells(ReadingsOf(load)));
}

absl::Status Series::Observe(bool write_rows) {
  v1::SampleResponse response;
  LW_RETURN_IF_ERROR(simulation_.Sample(request_, response));
  if (!file_.is_open()) Begin(response);
  // Three ticks of 0.05 s are not quite 0.15 s.
  const double time_s = std::round(simulation_.elapsed_s() * 1e6) / 1e6;
  const auto write = [&](const std::string& row) {
    file_ << absl::StrFormat("%.15g,%s\n", time_s, row);
    ++rows_;
  };

  for (int probe = 0; probe < response.samples_size(); ++probe) {
    const v1::PointSample& sample = response.samples(probe);
    const std::vector<Reading> readings = ReadingsOf(sample, has_volumes_);
    ProbeHistory& history = histories_[probe];
    history.peaks.Note(readings, time_s);
    if (!history.arrival_s && FloodDepthOf(sample) >= history.first_depth_m + flood_rise_m_)
      history.arrival_s = time_s;
    if (write_rows) write(ProbeRow(probe, readings));
  }
  for (const LoadReading& load : LoadsOf(response, simulation_.parts().terrain->solid_names)) {
    load_peaks_[{load.kind, load.owner, load.name, load.source}].Note(ReadingsOf(load), time_s);
    if (write_rows) write(LoadRow(load));
  }
  // So that a run can be watched, and one that is interrupted leaves whole rows.
  if (file_.flush()) return absl::OkStatus();
  return Invalid("--csv %s cannot be written: %s", path_.string(), std::strerror(errno));
}

void Series::AddTo(Json& report) const {
  const bool can_flood = has_volumes_ || HasLayer(simulation_.description(), "river");
  for (size_t index = 0; index < histories_.size(); ++index) {
    const ProbeHistory& history = histories_[index];
    Json& probe = report["probes"][index];
    probe["peaks"] = history.peaks.Describe();
    if (can_flood) probe["flood_arrival_s"] = history.arrival_s ? Json(*history.arrival_s) : Json();
  }
  report["loads"] = Json::array();
  for (const auto& [key, peaks] : load_peaks_) {
    const auto& [kind, owner, name, source] = key;
    report["loads"].push_back({{"kind", kind},
                               {"owner", owner},
                               {"name", name},
                               {"source", source},
                               {"peaks", peaks.Describe()}});
  }
  report["series"] = {{"file", path_.string()},
                      {"rows", rows_},
                      {"peaks_every_s", simulation_.info().tick_s()},
                      {"flood_rise_m", flood_rise_m_}};
}

void PrintSeries(const Json& report) {
  const Json &series = report["series"], &probes = report["probes"], &loads = report["loads"];
  if (!probes.empty() || !loads.empty())
    PrintOut("Peaks, looked for every %.3g s:\n", series.value("peaks_every_s", 0.0));
  for (size_t index = 0; index < probes.size(); ++index)
    PrintPeaks("probe " + LabelOf(probes[index], index), probes[index]["peaks"]);
  for (const Json& load : loads) {
    const std::string owner = load.value("owner", "");
    PrintPeaks(
        absl::StrFormat("%s %s%s (%s)", load.value("kind", ""), owner.empty() ? "" : owner + "/",
                        load.value("name", ""), load.value("source", "")),
        load["peaks"]);
  }
  PrintArrivals(probes, series.value("flood_rise_m", 0.0));
  PrintOut("Wrote %d rows to %s\n", series.value("rows", int64_t{0}), series.value("file", ""));
}

}  // namespace leeward
