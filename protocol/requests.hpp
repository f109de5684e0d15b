// What apps ask the scheduler, and its replies, as plain values. docs/protocol.md gives their JSON.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/ids.hpp"
#include "protocol/time.hpp"

namespace stoker {

// How long the reply may wait for the work to reach the stores. None: it waits for the disk alone.
using Wait = std::optional<Duration>;

struct Notify {
  std::vector<std::string> tags;  // Normalised and within the limits.
  Wait wait;
};

struct Rebuild {
  std::vector<std::string> views;
  std::vector<std::string> keys;
  bool force = false;
  Wait wait;
};

struct AskStatus {};

struct AskWhy {
  std::string key;
};

using Request = std::variant<Notify, Rebuild, AskStatus, AskWhy>;

enum class ErrorCode : std::uint8_t { bad_request, too_large, not_found, timeout, build_failed, unavailable };

struct Refusal {
  ErrorCode code{};
  std::string message;
};

struct Done {
  Clock clock{};
};

struct Counts {
  std::uint64_t entries = 0;
  std::uint64_t stale = 0;
  std::uint64_t failed = 0;
  std::uint64_t builds = 0;
};

struct Problem {
  std::string view;
  std::string key;  // Empty if no one entry is to blame.
  std::string error;
};

struct Status {
  Clock clock{};
  std::size_t workers = 0;
  Counts total;
  std::map<std::string, Counts> views;
  std::vector<Problem> failures;  // The first few.
};

struct Why {
  std::string view;
  std::string state;
  std::vector<std::string> tags;
  std::string cause;
  std::optional<WallTime> built_at;
  std::string error;
};

using Reply = std::variant<Refusal, Done, Status, Why>;

}  // namespace stoker
