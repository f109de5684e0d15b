#include "tests/simulator/memcached.hpp"

#include <algorithm>

namespace stoker::sim {
namespace {

// After a pause, the time in which the backlog is served, in any order, by the old clock.
constexpr Duration backlog_time{200};

}  // namespace

Memcached::Memcached(Timeline& time, const Faults& faults, Timeline::Step changed)
    : time_(time), faults_(faults), changed_(std::move(changed)) {
  tick();
}

const Value* Memcached::get(const std::string& key) const {
  const auto found = items_.find(key);
  return found != items_.end() && found->second.value ? &*found->second.value : nullptr;
}

std::vector<std::string> Memcached::keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, item] : items_) {
    if (item.value) keys.push_back(key);
  }
  return keys;
}

Loss Memcached::loss(const std::string& key) const {
  const auto found = items_.find(key);
  return found == items_.end() ? Loss::none : found->second.loss;
}

bool Memcached::quiet() const {
  return pipelines_ == 0 && std::none_of(items_.begin(), items_.end(), [](const auto& each) {
           return each.second.value && each.second.expiry != 0;
         });
}

void Memcached::serve(Timeline::Step request) {
  if (time_.now() >= paused_until_) return request();
  time_.at(paused_until_ + time_.up_to(backlog_time), [this, held = std::move(request)] { serve(held); });
}

void Memcached::send(const std::shared_ptr<Pipeline>& pipeline, const Timeline::Step& answered) {
  if (time_.chance(faults_.pause_store)) pause();
  ++pipelines_;
  time_.after(time_.up_to(time_.chance(faults_.stall_write) ? 15s : 1ms), [this, pipeline, answered] {
    serve([this, pipeline, answered] {
      --pipelines_;
      if (pipeline->run != run_) return answered();
      do {
        execute(*pipeline);
        changed_();
        if (pipeline->answers.size() == pipeline->writes.size()) return answered();
      } while (time_.chance(700));
      send(pipeline, answered);
    });
  });
}

void Memcached::execute(Pipeline& pipeline) {
  const Write& write = pipeline.writes[pipeline.answers.size()];
  Item& item = items_[write.key];
  if (std::exchange(pipeline.touch_is_next, false)) {
    item.expiry = 0;
    pipeline.answers.push_back(item.value ? Outcome::stored : Outcome::unreachable);
    return;
  }
  time_.trace("memcached at {}: lease {} writes {} = {}, to expire at {}", clock_, number(pipeline.lease),
              write.key, write.value ? write.value->body : "nothing", pipeline.expiry);
  item.loss = pipeline.lease < item.lease ? Loss::silent : Loss::none;
  item.lease = std::max(item.lease, pipeline.lease);
  item.value = write.value;
  item.expiry = pipeline.expiry;
  expire(item);
  pipeline.touch_is_next = write.value.has_value();
  if (!write.value) pipeline.answers.push_back(Outcome::stored);
}

void Memcached::expire(Item& item) const {
  if (!item.value || item.expiry == 0 || item.expiry > clock_) return;
  item.value.reset();
  item.loss = Loss::silent;
}

void Memcached::tick() {
  if (time_.now() < clock_stands_until_) return time_.at(clock_stands_until_, [this] { tick(); });
  clock_ = std::chrono::floor<std::chrono::seconds>(time_.now().time_since_epoch()).count();
  for (auto& [key, item] : items_) expire(item);
  time_.after(1s + time_.up_to(5ms), [this] { tick(); });
}

void Memcached::pause() {
  if (time_.now() < clock_stands_until_) return;
  paused_until_ = time_.now() + time_.up_to(12s);
  clock_stands_until_ = paused_until_ + backlog_time;
  time_.trace("memcached is paused");
}

void Memcached::evict() {
  const std::vector<std::string> held = keys();
  if (held.empty()) return;
  const std::string& key = held[time_.below(held.size())];
  time_.trace("memcached evicts {}", key);
  items_[key].value.reset();
  items_[key].loss = Loss::silent;
  ++evictions_;
}

void Memcached::flush() {
  time_.trace("memcached is flushed");
  ++flushes_;
  wipe();
}

void Memcached::restart() {
  time_.trace("memcached restarts");
  ++run_;
  flushes_ = evictions_ = 0;
  wipe();
}

void Memcached::wipe() {
  for (auto& [key, item] : items_) {
    item.value.reset();
    item.loss = Loss::wholesale;
  }
}

}  // namespace stoker::sim
