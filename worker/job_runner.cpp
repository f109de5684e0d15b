#include "worker/job_runner.hpp"

#include <fmt/core.h>

#include <utility>

#include "protocol/limits.hpp"
#include "protocol/text.hpp"
#include "worker/expected.hpp"

namespace stoker {
namespace {

constexpr std::size_t part_entries = 4000;
constexpr std::size_t error_bytes = 1000;
// What a report's lists may take, beside its other fields.
constexpr std::size_t report_bytes = limits::frame_bytes - (std::size_t{64} << 10);
// The most that a length takes, for anything that fits in a frame.
constexpr std::size_t length_bytes = 4;

std::size_t encoded_size(const std::vector<std::string>& texts) {
  std::size_t size = length_bytes;
  for (const std::string& text : texts) size += length_bytes + text.size();
  return size;
}

// An error may quote content of any size.
std::string clip(std::string error) {
  if (error.size() <= error_bytes) return error;
  std::size_t size = error_bytes - 3;
  while (size > 0 && (static_cast<unsigned char>(error[size]) & 0xC0) == 0x80) --size;
  return error.substr(0, size) + "...";
}

class JobRunner {
 public:
  JobRunner(const Job& job, OpenRecipe& open, const JobHooks& hooks)
      : job_(job),
        view_(open.recipe.view),
        source_(*open.source),
        store_(*open.store),
        hooks_(hooks),
        until_(std::chrono::steady_clock::now() + view_.timeout),
        report_(blank_report()) {}

  Report run() {
    try {
      dispatch();
    } catch (const std::exception& fault) {
      report_ = blank_report();
      report_.error = clip(*fault.what() != '\0' ? fault.what() : "the job failed");
    }
    return std::move(report_);
  }

 private:
  [[nodiscard]] Report blank_report() const { return {.lease = job_.lease, .view = view_.name}; }

  void dispatch() {
    switch (job_.kind) {
      case JobKind::build:
        return build();
      case JobKind::remove:
        return remove();
      case JobKind::probe:
        return probe();
      case JobKind::list:
        return list();
      case JobKind::look_up:
        return look_up();
      case JobKind::sweep:
        return sweep();
      case JobKind::watch:
        return watch();
      case JobKind::audit:
        return audit();
      case JobKind::check:
        return check();
    }
    throw Error("this worker does not know the kind of the job; run one release of stoker everywhere");
  }

  void build() {
    Readings readings = source_.read(job_.items, until_);
    claim(encoded_size(readings.loose));
    report_.found.push_back(std::move(readings.loose));
    start_results();
    for (std::size_t i = 0; i < job_.items.size(); ++i) {
      Reading& reading = readings.entries.at(i);
      if (reading.failure) {
        fail(i, *reading.failure, std::move(reading.error));
      } else if (Expected expected = expect(view_, job_.items[i].params, reading); expected.write.value) {
        plan_value(i, std::move(expected), std::move(reading.tags));
      } else {
        plan(i, std::move(expected));
      }
    }
    write();
  }

  void remove() {
    start_results();
    for (std::size_t i = 0; i < job_.items.size(); ++i)
      plan(i, {Outcome::removed, {view_.key_of(job_.items[i].params)}});
    write();
  }

  void probe() {
    Readings readings = source_.probe(job_.items, until_);
    start_results();
    for (std::size_t i = 0; i < job_.items.size(); ++i) {
      Reading& reading = readings.entries.at(i);
      if (reading.failure) {
        fail(i, *reading.failure, std::move(reading.error));
      } else {
        report_.results[i].outcome = reading.exists ? Outcome::stored : Outcome::removed;
      }
    }
  }

  void list() {
    report_.found.emplace_back();
    bool abandoned = false;
    source_.list(
        [&](std::vector<Params> entries) {
          for (Params& params : entries) {
            const std::size_t size = length_bytes + params.size();
            const bool full = report_.found[0].size() == part_entries || size > room_;
            abandoned = full && !send_part();
            if (abandoned) return false;
            claim(size);
            report_.found[0].push_back(std::move(params));
          }
          return true;
        },
        until_);
    // What was listed so far must not pass for the whole view.
    if (abandoned) throw Error("the listing was abandoned");
  }

  bool send_part() {
    Report part = std::exchange(report_, blank_report());
    part.more = true;
    report_.part = part.part + 1;
    report_.found.emplace_back();
    room_ = report_bytes;
    return hooks_.send_part(std::move(part));
  }

  void look_up() {
    report_.found = source_.look_up(job_.look_ups, until_);
    for (const std::vector<Params>& group : report_.found) claim(encoded_size(group));
  }

  [[nodiscard]] std::vector<std::string> keys() const {
    std::vector<std::string> keys;
    keys.reserve(job_.items.size());
    for (const Item& item : job_.items) keys.push_back(view_.key_of(item.params));
    return keys;
  }

  void sweep() {
    report_.missing = store_.missing(view_, keys());
    claim(length_bytes * report_.missing.size());
  }

  void check() {
    Result& result = report_.results.emplace_back();
    try {
      source_.check();
    } catch (const Unreachable& fault) {
      result = {.outcome = Outcome::unreachable, .error = clip(fault.what())};
    } catch (const Error& fault) {
      result = {.outcome = Outcome::failed, .error = clip(fault.what())};
    }
  }

  void watch() {
    StoreState state = store_.watch();
    report_.generation = std::move(state.generation);
    report_.evictions = state.evictions;
  }

  // A value that the store has lost is the sweep's to find.
  void audit() {
    const std::vector<Comparison> seen = compare(view_, source_, store_, job_.items, until_);
    for (std::uint32_t i = 0; i < seen.size(); ++i) {
      if (seen[i].match == Match::wrong || seen[i].match == Match::left_over) report_.missing.push_back(i);
    }
  }

  // Takes room in the report. That comes before any write, since each write must be reported.
  void claim(std::size_t size) {
    if (size > room_) throw Error(fmt::format("the answer is over the limit of {} bytes", report_bytes));
    room_ -= size;
  }

  void start_results() {
    report_.results.reserve(job_.items.size());
    for (const Item& item : job_.items) {
      claim(item.params.size() + error_bytes + 4 * length_bytes);
      report_.results.push_back({item.params});
    }
  }

  void fail(std::size_t item, Outcome outcome, std::string error) {
    report_.results[item] = {job_.items[item].params, outcome, {}, clip(std::move(error))};
  }

  void plan_value(std::size_t item, Expected expected, std::vector<std::string> tags) {
    const std::size_t size = encoded_size(tags);
    if (size > room_) {
      fail(
          item, job_.items.size() == 1 ? Outcome::failed : Outcome::split,
          fmt::format("the {} tags of key {} take {} bytes, more than a report has room for; depend on a tag "
                      "that covers them all",
                      tags.size(), quote(expected.write.key), size));
      return;
    }
    claim(size);
    report_.results[item].tags = std::move(tags);
    plan(item, std::move(expected));
  }

  // Its outcome stands if the write succeeds.
  void plan(std::size_t item, Expected expected) {
    report_.results[item].outcome = expected.outcome;
    writes_.push_back(std::move(expected.write));
    written_items_.push_back(item);
  }

  void write() {
    if (writes_.empty()) return;
    std::vector<WriteResult> results;
    try {
      results = store_.write(view_, writes_, {job_.lease, job_.fence, hooks_.deadline});
    } catch (const std::exception& fault) {
      // A report's own error would promise that nothing was sent.
      results.assign(writes_.size(), {Outcome::unknown, fault.what()});
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].outcome != Outcome::stored)
        fail(written_items_[i], results[i].outcome, std::move(results[i].error));
    }
  }

  const Job& job_;
  const View& view_;
  Source& source_;
  Store& store_;
  const JobHooks& hooks_;
  Instant until_;
  Report report_;
  std::size_t room_ = report_bytes;
  std::vector<Write> writes_;
  std::vector<std::size_t> written_items_;  // The item of each write.
};

}  // namespace

Report run_job(const Job& job, OpenRecipe& open, const JobHooks& hooks) {
  return JobRunner(job, open, hooks).run();
}

}  // namespace stoker
