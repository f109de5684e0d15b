// What the simulated workers and the checker ask of a store.
#pragma once

#include <optional>

#include "protocol/worker_messages.hpp"
#include "tests/simulator/site.hpp"

namespace stoker::sim {

struct Write {
  std::string key;
  std::optional<Value> value;  // None removes the key.
};

// Why a key may be missing through no fault of the scheduler's.
enum class Loss : std::uint8_t {
  none,
  wholesale,  // A watch can see it.
  silent,     // Only a sweep can.
};

class Store {
 public:
  virtual ~Store() = default;

  // What a reader would get.
  [[nodiscard]] virtual const Value* get(const std::string& key) const = 0;
  [[nodiscard]] virtual std::vector<std::string> keys() const = 0;
  [[nodiscard]] virtual Loss loss(const std::string& key) const = 0;
};

}  // namespace stoker::sim
