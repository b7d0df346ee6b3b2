#include "server/layers/wind/bake_file.h"

#include <algorithm>

#include "kernels/math/morton.h"
#include "kernels/status.h"
#include "server/layers/saving/block_traffic.h"
#include "server/layers/saving/file_blocks.h"
#include "server/layers/wind/snapshot.h"
#include "server/storage/record_file.h"

namespace leeward {
namespace {

// A record's key is its kind in the top four bits, a level in the next four, and its number: a
// brick's Morton code, a shape's index, or a list's place in ForEachList. Kind 2 is passed over.
enum class Record : uint8_t { kBrick = 0, kShape = 1, kList = 3 };
constexpr int kKindShift = 60, kLevelShift = 56;

uint64_t KeyOf(Record kind, uint64_t level, uint64_t number) {
  return (static_cast<uint64_t>(kind) << kKindShift) + (level << kLevelShift) + number;
}

struct BrickRecord {
  int32_t shape;
  float mixing[kBrickCells];
  float exposure[kBrickCells];
};

// Calls `use(key, list)` for each of a level's lists. An empty one is not stored.
template <class Graph, class Use>
void ForEachList(Graph& graph, size_t level, const Use& use) {
  use(KeyOf(Record::kList, level, 0), graph.levels[level].veer);
  use(KeyOf(Record::kList, level, 1), graph.levels[level].connections);
  if (level == graph.seams.size()) return;
  use(KeyOf(Record::kList, level, 2), graph.seams[level].fine.ghosts);
  use(KeyOf(Record::kList, level, 3), graph.seams[level].fine.faces);
  use(KeyOf(Record::kList, level, 4), graph.seams[level].coarse.ghosts);
  use(KeyOf(Record::kList, level, 5), graph.seams[level].coarse.faces);
}

std::filesystem::path PathOf(const BakeName& name, const std::string& kind) {
  return name.folder / (name.hash + "." + kind);
}

RecordWriter Writer(const BakeName& name, const std::string& kind) {
  return {PathOf(name, kind), kind + " " + name.hash};
}

absl::StatusOr<RecordReader> Reader(const BakeName& name, const std::string& kind) {
  return RecordReader::Open(PathOf(name, kind), kind + " " + name.hash);
}

std::vector<uint64_t> NumbersOf(const RecordReader& file, Record kind, size_t level) {
  std::vector<uint64_t> numbers;
  const auto end = file.index().lower_bound(KeyOf(kind, level + 1, 0));
  for (auto at = file.index().lower_bound(KeyOf(kind, level, 0)); at != end; ++at) {
    numbers.push_back(at->first - KeyOf(kind, level, 0));
  }
  return numbers;
}

absl::Status LoadBricks(RecordReader& file, size_t level, const Grid& grid, CellGraph& graph) {
  graph.shapes.resize(NumbersOf(file, Record::kShape, level).size());
  for (size_t shape = 0; shape < graph.shapes.size(); ++shape) {
    LW_RETURN_IF_ERROR(file.Read(KeyOf(Record::kShape, level, shape),
                                 std::as_writable_bytes(std::span(&graph.shapes[shape], 1))));
  }
  std::vector<uint64_t> keys = NumbersOf(file, Record::kBrick, level);
  graph.mixing.reserve(keys.size() * kBrickCells);
  graph.exposure.reserve(keys.size() * kBrickCells);
  for (const uint64_t key : keys) {
    if (!Grid{.cells = grid.bricks()}.Contains(MortonPlace(key))) {
      return file.Damaged("a brick lies outside the world");
    }
    BrickRecord record;
    LW_RETURN_IF_ERROR(file.Read(KeyOf(Record::kBrick, level, key),
                                 std::as_writable_bytes(std::span(&record, 1))));
    if (record.shape < 0 || record.shape >= std::ssize(graph.shapes)) {
      return file.Damaged("a brick has no shape");
    }
    graph.shape_of.push_back(record.shape);
    graph.mixing.insert(graph.mixing.end(), record.mixing, record.mixing + kBrickCells);
    graph.exposure.insert(graph.exposure.end(), record.exposure, record.exposure + kBrickCells);
  }
  graph.MapCells(grid, std::move(keys));
  return absl::OkStatus();
}

// A flow's keys are those of a snapshot's bricks.
RankOfBlock RanksOfBricks(const NestedSolver& solver) {
  return [&solver](uint64_t key) { return RankOfWindBlock(solver, key); };
}

void ForEachOwnBrick(const NestedSolver& solver, const BlockUse& use) {
  std::vector<float> state(WindSolver::kBrickFloats);
  for (int level = 0; level < solver.levels(); ++level) {
    const WindSolver& own = solver.level(level);
    for (const int32_t brick : own.OwnBricks()) {
      own.ReadBricks(brick, state);
      use(KeyOf(Record::kBrick, level, own.map().keys()[brick]), std::as_bytes(std::span(state)));
    }
  }
}

using ReadBrick = std::function<absl::Status(uint64_t key, std::span<std::byte>)>;

absl::StatusOr<ReadBrick> OpenFlow(const BakeName& name, const NestedSolver& solver) {
  const Team team{solver.ranks()};
  std::shared_ptr<RecordReader> file;
  LW_RETURN_IF_ERROR(team.Agree([&]() -> absl::Status {
    if (!team.leads()) return absl::OkStatus();
    LW_ASSIGN_OR_RETURN(RecordReader opened, Reader(name, "flow"));
    file = std::make_shared<RecordReader>(std::move(opened));
    return absl::OkStatus();
  }()));
  if (team.ranks == nullptr)
    return [file](uint64_t key, std::span<std::byte> bytes) { return file->Read(key, bytes); };
  const LayerSnapshot all{.far = std::make_shared<FileBlocks>(file, 0, UINT64_MAX)};
  LW_ASSIGN_OR_RETURN(LayerSnapshot dealt, DealBlocks(*team.ranks, all, RanksOfBricks(solver)));
  const auto own = std::make_shared<const LayerSnapshot>(std::move(dealt));
  std::map<uint64_t, std::span<const std::byte>> bricks;
  own->ForEachNear([&](uint64_t key, std::span<const std::byte> bytes) { bricks[key] = bytes; })
      .IgnoreError();
  return [own, bricks = std::move(bricks)](uint64_t key, std::span<std::byte> bytes) {
    const auto found = bricks.find(key);
    if (found == bricks.end() || found->second.size() != bytes.size())
      return absl::DataLossError("the cache's flow lacks a brick");
    std::ranges::copy(found->second, bytes.begin());
    return absl::OkStatus();
  };
}

}  // namespace

absl::Status SaveGraph(const BakeName& name, const NestedGraph& nested) {
  RecordWriter file = Writer(name, "graph");
  for (size_t level = 0; level < nested.levels.size(); ++level) {
    const CellGraph& graph = nested.levels[level];
    for (size_t brick = 0; brick < graph.shape_of.size(); ++brick) {
      BrickRecord record{graph.shape_of[brick]};
      std::copy_n(&graph.mixing[brick * kBrickCells], kBrickCells, record.mixing);
      std::copy_n(&graph.exposure[brick * kBrickCells], kBrickCells, record.exposure);
      file.Add(KeyOf(Record::kBrick, level, graph.map.keys()[brick]),
               std::as_bytes(std::span(&record, 1)));
    }
    for (size_t shape = 0; shape < graph.shapes.size(); ++shape) {
      file.Add(KeyOf(Record::kShape, level, shape),
               std::as_bytes(std::span(&graph.shapes[shape], 1)));
    }
    ForEachList(nested, level, [&](uint64_t key, const auto& list) {
      if (!list.empty()) file.Add(key, std::as_bytes(std::span(list)));
    });
  }
  return file.Finish();
}

absl::Status LoadGraph(const BakeName& name, std::span<const Grid> grids, NestedGraph& nested) {
  LW_ASSIGN_OR_RETURN(RecordReader file, Reader(name, "graph"));
  NestedGraph loaded{std::vector<CellGraph>(grids.size()), std::vector<Seam>(grids.size() - 1)};
  absl::Status status;
  for (size_t level = 0; level < grids.size(); ++level) {
    LW_RETURN_IF_ERROR(LoadBricks(file, level, grids[level], loaded.levels[level]));
    ForEachList(loaded, level, [&](uint64_t key, auto& list) {
      const auto found = file.index().find(key);
      if (found == file.index().end()) return;
      list.resize(found->second.size / sizeof list[0]);
      status.Update(file.Read(key, std::as_writable_bytes(std::span(list))));
    });
  }
  if (status.ok()) nested = std::move(loaded);
  return status;
}

absl::Status SaveFlow(const BakeName& name, const Device& device, const NestedSolver& solver) {
  const Team team{solver.ranks()};
  std::optional<RecordWriter> file;
  LayerSnapshot own;
  if (team.leads()) file.emplace(PathOf(name, "flow"), "flow " + name.hash);
  const BlockUse add = [&](uint64_t key, std::span<const std::byte> bytes) {
    file ? file->Add(key, bytes) : own.Add(key, bytes);
  };
  ForEachOwnBrick(solver, add);
  for (uint64_t round = 0;
       team.ranks != nullptr && SendBlocks(*team.ranks, own, RanksOfBricks(solver), round, add);)
    ++round;
  // What a failed device gave is no flow.
  LW_RETURN_IF_ERROR(team.Agree(device.status()));
  return team.Agree(file ? file->Finish() : absl::OkStatus());
}

absl::Status LoadFlow(const BakeName& name, const Ambient& ambient, NestedSolver& solver) {
  LW_ASSIGN_OR_RETURN(const ReadBrick read, OpenFlow(name, solver));
  absl::Status status;
  solver.SetLevels([&](int level, WindSolver& own) {
    own.Load(ambient, [&](int brick, std::span<float> state) {
      const uint64_t key = KeyOf(Record::kBrick, level, own.map().keys()[brick]);
      status.Update(read(key, std::as_writable_bytes(state)));
    });
  });
  status = Team{solver.ranks()}.Agree(status);
  if (status.ok() && !solver.sound()) {
    status = absl::DataLossError(
        absl::StrFormat("cannot use %s: its flow is not finite", PathOf(name, "flow").string()));
  }
  if (!status.ok()) solver.Reset(ambient);
  return status;
}

}  // namespace leeward
