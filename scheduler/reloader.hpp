// Notices edits to the configuration file and its templates.
#pragma once

#include <optional>

#include "config/config.hpp"

namespace stoker {

class Reloader {
 public:
  explicit Reloader(const Config& config);

  // The recipes on disk, if they have changed since they were last given. It reads the files about once a
  // second, and waits for two readings to agree, since an editor may be half-way through saving.
  std::optional<std::vector<Recipe>> poll(Instant now);
  // As poll(), without any wait.
  std::optional<std::vector<Recipe>> reload();

  // Why what is on disk is not in use; empty if it is.
  [[nodiscard]] const std::string& warning() const { return settled_.warning; }

 private:
  struct Reading {
    std::optional<std::vector<Recipe>> recipes;  // None if the files are broken.
    std::string warning;

    bool operator==(const Reading&) const = default;
  };

  [[nodiscard]] Reading read() const;
  std::optional<std::vector<Recipe>> settle();

  std::string file_;
  SchedulerConfig scheduler_;
  std::optional<OutboxConfig> outbox_;
  bool rereadable_;  // A pipe is empty the second time.
  Reading settled_;
  Reading last_;
  Instant due_;
};

}  // namespace stoker
