// Blocks that stay in their file until they are wanted.
#pragma once

#include "kernels/status.h"
#include "server/layers/saving/layer_snapshot.h"
#include "server/storage/record_file.h"

namespace leeward {

// They are the records from one key to another, and their own keys count from the first.
class FileBlocks final : public FarBlocks {
 public:
  FileBlocks(std::shared_ptr<RecordReader> file, uint64_t first, uint64_t last)
      : file_(std::move(file)), first_(first), last_(last) {}

  absl::Status ForEach(const BlockUse& use) const override {
    std::vector<std::byte> bytes;
    const auto end = file_->index().upper_bound(last_);
    for (auto record = file_->index().lower_bound(first_); record != end; ++record) {
      bytes.resize(record->second.size);
      LW_RETURN_IF_ERROR(file_->Read(record->first, bytes));
      use(record->first - first_, bytes);
    }
    return absl::OkStatus();
  }

 private:
  const std::shared_ptr<RecordReader> file_;
  const uint64_t first_, last_;
};

}  // namespace leeward
