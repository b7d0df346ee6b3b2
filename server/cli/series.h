// The probes and the loads through a run: a CSV file, their peaks, and a flood's arrival.
#pragma once

#include <array>
#include <fstream>
#include <map>
#include <optional>

#include "server/cli/probes.h"
#include "server/cli/readings.h"
#include "server/cli/report.h"

namespace leeward {

// The greatest value of each reading that has a peak, and when it first had that.
class Peaks {
 public:
  // The readings must have the same names each time.
  void Note(const std::vector<Reading>& readings, double time_s);
  // It leaves out what never had a value.
  Json Describe() const;

 private:
  struct Peak {
    const char* name = nullptr;
    double value = 0, time_s = 0;
  };
  std::vector<Peak> peaks_;
};

class Series {
 public:
  // The simulation and the probes must outlive it. A flood has arrived once the water is
  // `flood_rise_m` deeper than it first was.
  Series(Simulation& simulation, const Probes& probes, std::filesystem::path path,
         double flood_rise_m);

  // Samples the present tick. The first rows that it writes replace the file.
  absl::Status Observe(bool write_rows);
  // To a report that has the probes' last values.
  void AddTo(Json& report) const;

 private:
  struct ProbeHistory {
    Peaks peaks;
    double first_depth_m = 0;
    std::optional<double> arrival_s;
  };
  using LoadKey = std::array<std::string, 4>;  // Kind, owner, name and source.

  void Begin(const v1::SampleResponse& first);
  std::string ProbeRow(int probe, const std::vector<Reading>& readings) const;
  std::string LoadRow(const LoadReading& load) const;

  Simulation& simulation_;
  const Probes& probes_;
  const std::filesystem::path path_;
  const double flood_rise_m_;
  const bool has_volumes_;
  v1::SampleRequest request_;

  std::ofstream file_;
  // The file has only the columns that the world can fill.
  size_t probe_columns_ = 0, load_columns_ = 0;
  int64_t rows_ = 0;
  std::vector<ProbeHistory> histories_;
  std::map<LoadKey, Peaks> load_peaks_;
};

// What AddTo added, as tables.
void PrintSeries(const Json& report);

}  // namespace leeward
