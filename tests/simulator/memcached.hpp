// A memcached server, with the habits that its fence must survive.
#pragma once

#include <memory>

#include "tests/simulator/faults.hpp"
#include "tests/simulator/store.hpp"

namespace stoker::sim {

class Memcached final : public Store {
 public:
  // Writes sent down one connection: a `set` and a `touch` for each value, a `delete` for each removal.
  struct Pipeline {
    LeaseId lease{};
    std::uint64_t run = 0;  // A restart breaks the connection.
    std::int64_t expiry = 0;
    std::vector<Write> writes;
    std::vector<Outcome> answers;
    bool touch_is_next = false;
  };

  Memcached(Timeline& time, const Faults& faults, Timeline::Step changed);

  [[nodiscard]] const Value* get(const std::string& key) const override;
  [[nodiscard]] std::vector<std::string> keys() const override;
  [[nodiscard]] Loss loss(const std::string& key) const override;

  // Runs a request when the server gets to it.
  void serve(Timeline::Step request);
  void send(const std::shared_ptr<Pipeline>& pipeline, const Timeline::Step& answered);

  [[nodiscard]] std::int64_t clock() const { return clock_; }
  [[nodiscard]] std::uint64_t run() const { return run_; }
  [[nodiscard]] std::string generation() const { return fmt::format("{} {}", run_, flushes_); }
  [[nodiscard]] std::uint64_t evictions() const { return evictions_; }
  // No write is on its way, and no item is about to expire.
  [[nodiscard]] bool quiet() const;

  void evict();
  void flush();
  void restart();

 private:
  struct Item {
    std::optional<Value> value;
    std::int64_t expiry = 0;  // 0 for never.
    LeaseId lease{};          // The highest that has written it.
    Loss loss = Loss::none;
  };

  void tick();
  void pause();
  void execute(Pipeline& pipeline);
  void expire(Item& item) const;
  void wipe();

  Timeline& time_;
  const Faults& faults_;
  Timeline::Step changed_;
  std::map<std::string, Item> items_;
  std::int64_t clock_ = 0;
  Instant paused_until_;
  Instant clock_stands_until_;
  std::uint64_t run_ = 0;
  std::uint64_t flushes_ = 0;
  std::uint64_t evictions_ = 0;
  std::size_t pipelines_ = 0;
};

}  // namespace stoker::sim
