#include "tests/simulator/memcached_writer.hpp"

#include "protocol/limits.hpp"
#include "tests/simulator/worker.hpp"

namespace stoker::sim {
namespace {

constexpr Duration patience{3000};

}  // namespace

void MemcachedWriter::write(std::vector<Write> writes, Done done) {
  writes_ = std::move(writes);
  done_ = std::move(done);
  if (worker_.job().fence.before > passed_) return read_clock([this] { pass_fence(*reading_); });
  if (reading_ && reading_->run == server_.run() && reading_->usable_at(time_.now())) return send();
  read_clock([this] { send(); });
}

// Returns what the server calls to answer. Only the first of the two steps is taken.
Timeline::Step MemcachedWriter::answer_or_silence(Timeline::Step answer, Timeline::Step silence) {
  const auto over = std::make_shared<bool>(false);
  time_.after(patience, [this, over, step = std::move(silence)] {
    if (!std::exchange(*over, true)) worker_.then(0ms, step);
  });
  return [this, over, step = std::move(answer)] {
    if (!std::exchange(*over, true)) worker_.then(time_.up_to(1ms), step);
  };
}

void MemcachedWriter::read_clock(Timeline::Step next) {
  const auto reply = std::make_shared<Reading>();
  const Timeline::Step answer = answer_or_silence(
      [this, reply, step = std::move(next)] {
        reading_ = {{reply->time, time_.now()}, reply->run};
        step();
      },
      [this] { give_up(); });
  server_.serve([this, reply, answer] {
    *reply = {{server_.clock()}, server_.run()};
    answer();
  });
}

void MemcachedWriter::pass_fence(const Reading& first) {
  if (reading_->ticked_since(first)) {
    passed_ = worker_.job().fence.before;
    return send();
  }
  worker_.then(250ms, [this, first] { read_clock([this, first] { pass_fence(first); }); });
}

void MemcachedWriter::send() {
  const Instant deadline = worker_.true_time(worker_.job().deadline);
  if (time_.now() > deadline - limits::lease_margin) return give_up();
  const auto pipeline = std::make_shared<Memcached::Pipeline>();
  pipeline->lease = worker_.job().lease;
  pipeline->run = reading_->run;
  pipeline->expiry = reading_->expiry(deadline);
  pipeline->writes = std::move(writes_);
  // The worker may be paused here, with the deadline checked and nothing sent.
  worker_.then(0ms, [this, pipeline] {
    const auto settle = [this, pipeline] {
      std::vector<Outcome> outcomes = pipeline->answers;
      outcomes.resize(pipeline->writes.size(), Outcome::unknown);
      if (outcomes.back() != Outcome::stored) reading_.reset();
      done_(outcomes);
    };
    server_.send(pipeline, answer_or_silence(settle, settle));
  });
}

void MemcachedWriter::give_up() {
  reading_.reset();
  done_(std::vector(writes_.size(), Outcome::unreachable));
}

}  // namespace stoker::sim
