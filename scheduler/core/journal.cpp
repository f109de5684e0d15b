#include "scheduler/core/journal.hpp"

namespace stoker::core {

void Journal::append(const Record& record) { Encoder(bytes_).put(record); }

void Journal::because(const Cause& cause) {
  if (cause_ == cause.text()) return;
  cause_ = cause.text();
  append(record::Because{cause.text()});
}

void Journal::clear() {
  bytes_.clear();
  // Marking a whole view must not keep its megabytes for good.
  if (bytes_.capacity() > std::size_t{2} << 20) bytes_.shrink_to_fit();
  cause_.reset();
  urgent_ = false;
}

}  // namespace stoker::core
