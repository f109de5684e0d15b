#include "worker/store/memcached_store.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/limits.hpp"
#include "protocol/text.hpp"
#include "worker/store/memcached_server.hpp"
#include "worker/store/pipeline.hpp"
#include "worker/store/server_choice.hpp"

namespace stoker::memcached {
namespace {

constexpr std::size_t key_bytes = 250;

// Why memcached cannot hold this key; empty if it can. Such a key is never sent: it would read as commands.
std::string key_fault(std::string_view key) {
  if (key.empty()) return "the key is empty; put some fixed text in the view's `key`";
  if (key.size() > key_bytes) {
    return fmt::format("key {} has {} bytes and memcached allows {}; build it from shorter columns",
                       quote(key), key.size(), key_bytes);
  }
  if (std::any_of(key.begin(), key.end(), [](unsigned char byte) { return byte <= ' ' || byte == 0x7F; })) {
    return fmt::format(
        "key {} holds a space or a control byte, which memcached forbids; replace it in the query",
        quote(key));
  }
  return {};
}

// The part of a call that falls to one server.
struct Share {
  Server* server = nullptr;
  std::vector<std::size_t> positions;  // Of the keys that are still to be dealt with.
  int socket = -1;
};

std::string describe_fault(const std::string& store, const Server& server, std::string_view cause) {
  return fmt::format("store {}: memcached at {}: {}", quote(store), server.name(), cause);
}

// One call of Store::write.
class BatchWriter {
 public:
  BatchWriter(const std::string& store, std::span<const Write> writes, std::span<WriteResult> results)
      : store_(store), writes_(writes), results_(results) {}

  void run(std::vector<Share> shares, const WriteLease& lease) {
    // Apart, so that the waits for the servers' clocks overlap.
    for_each(shares, [&](Share& share) { share.server->prepare_to_write(lease.fence); });
    for_each(shares, [&](Share& share) { share.server->pass(lease.fence); });

    // A batch that outlasts one deadline goes on under the next.
    while (true) {
      // A connection may have closed during those waits.
      for_each(shares, [](Share& share) { share.socket = share.server->prepare_to_write({}); });
      const Instant deadline = lease.deadline();
      const Instant start_by = deadline - limits::lease_margin;
      if (shares.empty() || std::chrono::steady_clock::now() > start_by) break;
      std::vector<Exchange> exchanges;
      exchanges.reserve(shares.size());
      for (const Share& share : shares) exchanges.push_back(compose(share, deadline));
      run_exchanges(exchanges, start_by);
      for (std::size_t i = 0; i < shares.size(); ++i) settle(shares[i], exchanges[i]);
    }
    for (Share& share : shares) {
      give_up(share,
              "the lease was not renewed in time, so nothing was written; is the scheduler overloaded?");
    }
  }

 private:
  // Takes a step for each share that has keys left, and drops the others.
  template <typename Step>
  void for_each(std::vector<Share>& shares, Step step) {
    for (Share& share : shares) {
      try {
        if (!share.positions.empty()) step(share);
      } catch (const Unreachable& fault) {
        lose_server(share, fault.what());
      }
    }
    std::erase_if(shares, [](const Share& share) { return share.positions.empty(); });
  }

  void give_up(Share& share, const std::string& error) {
    for (const std::size_t position : share.positions) results_[position] = {Outcome::unreachable, error};
    share.positions.clear();
  }

  void lose_server(Share& share, std::string_view cause) {
    share.server->disconnect();
    give_up(share, describe_fault(store_, *share.server, cause));
  }

  static bool fits(const Server& server, const Write& write) {
    return write.value && write.value->size() <= server.room_for(write.key, write.flags);
  }

  [[nodiscard]] Exchange compose(const Share& share, Instant deadline) const {
    const std::int64_t expiry = share.server->expiry(deadline);
    Exchange exchange{share.socket};
    exchange.requests.reserve(share.positions.size());
    for (const std::size_t position : share.positions) {
      const Write& write = writes_[position];
      if (write.value && fits(*share.server, write)) {
        exchange.requests.push_back(
            {fmt::format("set {} {} {} {}\r\n", write.key, write.flags, expiry, write.value->size()),
             *write.value, fmt::format("\r\ntouch {} 0\r\n", write.key), 2});
      } else {
        // For a value that is too large as well: the old one could never be brought up to date.
        exchange.requests.push_back({fmt::format("delete {}\r\n", write.key)});
      }
    }
    return exchange;
  }

  // Gives a result to each write that was started, and leaves the rest in the share.
  void settle(Share& share, const Exchange& exchange) {
    std::span<const std::string> replies = exchange.replies;
    for (std::size_t i = 0; i < exchange.started; ++i) {
      const std::size_t position = share.positions[i];
      const std::size_t lines = exchange.requests[i].reply_lines;
      if (replies.size() < lines) {
        results_[position] = {Outcome::unknown, describe_fault(store_, *share.server, exchange.error)};
        replies = {};
        continue;
      }
      results_[position] = lines == 2 ? judge_set(*share.server, writes_[position], replies[0], replies[1])
                                      : judge_delete(*share.server, writes_[position], replies[0]);
      replies = replies.subspan(lines);
    }
    share.positions.erase(share.positions.begin(),
                          share.positions.begin() + static_cast<std::ptrdiff_t>(exchange.started));
    if (!exchange.error.empty()) lose_server(share, exchange.error);
  }

  // A late `set` answers STORED too, and after a refused one `touch` may find the old value.
  WriteResult judge_set(Server& server, const Write& write, std::string_view set,
                        std::string_view touch) const {
    if (set != "STORED") return refusal(server, write, set);
    if (touch == "TOUCHED") return {};
    server.doubt_clock();
    return {Outcome::unreachable,
            describe_fault(store_, server,
                           fmt::format("key {} came too late, or was evicted at once", quote(write.key)))};
  }

  [[nodiscard]] WriteResult judge_delete(const Server& server, const Write& write,
                                         std::string_view reply) const {
    if (reply != "DELETED" && reply != "NOT_FOUND") return refusal(server, write, reply);
    if (!write.value) return {};
    return {
        Outcome::failed,
        fmt::format(
            "the value of key {} has {} bytes and memcached at {} has room for {}; make it smaller, or "
            "raise memcached's -I",
            quote(write.key), write.value->size(), server.name(), server.room_for(write.key, write.flags))};
  }

  [[nodiscard]] WriteResult refusal(const Server& server, const Write& write, std::string_view reply) const {
    return {Outcome::failed,
            describe_fault(store_, server,
                           fmt::format("it refused key {} with {}", quote(write.key), quote(reply)))};
  }

  const std::string& store_;
  std::span<const Write> writes_;
  std::span<WriteResult> results_;
};

class MemcachedStore final : public Store {
 public:
  explicit MemcachedStore(const StoreConfig& config)
      : name_(config.name),
        servers_(config.servers.begin(), config.servers.end()),
        choose_(make_server_choice(config)) {}

  std::vector<WriteResult> write(const View& /*view*/, std::span<const Write> writes,
                                 const WriteLease& lease) override {
    std::vector<WriteResult> results(writes.size());
    std::vector<Share> shares = empty_shares();
    for (std::size_t i = 0; i < writes.size(); ++i) {
      if (std::string fault = key_fault(writes[i].key); fault.empty()) {
        shares[choose_(writes[i].key)].positions.push_back(i);
      } else if (writes[i].value) {  // To remove such a key there is nothing to do.
        results[i] = {Outcome::failed, std::move(fault)};
      }
    }
    BatchWriter(name_, writes, results).run(std::move(shares), lease);
    return results;
  }

  std::vector<std::optional<std::string>> read(const View& /*view*/,
                                               std::span<const std::string> keys) override {
    std::vector<std::optional<std::string>> values(keys.size());
    for (const Share& share : share_out(keys)) {
      std::vector<std::string_view> asked;
      asked.reserve(share.positions.size());
      for (const std::size_t position : share.positions) asked.push_back(keys[position]);
      reach(*share.server, [&] {
        auto found = share.server->get(asked);
        for (std::size_t i = 0; i < found.size(); ++i) values[share.positions[i]] = std::move(found[i]);
      });
    }
    return values;
  }

  // A server that is down has lost nothing yet, and must not hide what the others have lost.
  std::vector<std::uint32_t> missing(const View& /*view*/, std::span<const std::string> keys) override {
    std::vector<bool> present(keys.size(), false);
    const std::vector<Share> shares = share_out(keys);
    std::vector<std::string> faults;
    for (const Share& share : shares) {
      for (const std::size_t position : share.positions) present[position] = true;
      try {
        reach(*share.server, [&] { mark_absent(share, keys, present); });
      } catch (const Unreachable& fault) {
        faults.emplace_back(fault.what());
      }
    }
    if (!faults.empty() && faults.size() == shares.size()) throw Unreachable(join(faults, "; "));

    std::vector<std::uint32_t> positions;
    for (std::uint32_t i = 0; i < keys.size(); ++i) {
      if (!present[i]) positions.push_back(i);
    }
    return positions;
  }

  void walk(const View& /*view*/, const KeySink& sink) override {
    for (Server& server : servers_) reach(server, [&] { server.walk(sink); });
  }

  // As with missing(), a server that is down must not hide the others. Its return changes the generation.
  StoreState watch() override {
    StoreState all;
    std::vector<std::string> faults;
    for (Server& server : servers_) {
      try {
        reach(server, [&] {
          const StoreState one = server.watch();
          all.generation += one.generation;
          all.evictions += one.evictions;
        });
      } catch (const Unreachable& fault) {
        faults.emplace_back(fault.what());
      }
      all.generation += ';';
    }
    if (faults.size() == servers_.size()) throw Unreachable(join(faults, "; "));
    return all;
  }

  void check() override {
    std::vector<std::string> faults;
    for (Server& server : servers_) {
      try {
        server.doubt_clock();
        reach(server, [&] { server.prepare_to_write({}); });
      } catch (const Unreachable& fault) {
        faults.emplace_back(fault.what());
      }
    }
    if (!faults.empty()) throw Unreachable(join(faults, "; "));
  }

 private:
  std::vector<Share> empty_shares() {
    std::vector<Share> shares;
    shares.reserve(servers_.size());
    for (Server& server : servers_) shares.push_back({&server});
    return shares;
  }

  // Leaves out the keys that memcached cannot hold, and the servers that get none.
  std::vector<Share> share_out(std::span<const std::string> keys) {
    std::vector<Share> shares = empty_shares();
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (key_fault(keys[i]).empty()) shares[choose_(keys[i])].positions.push_back(i);
    }
    std::erase_if(shares, [](const Share& share) { return share.positions.empty(); });
    return shares;
  }

  // Runs a step that talks to the server, and names the server in its fault.
  template <typename Step>
  void reach(Server& server, Step step) const {
    try {
      step();
    } catch (const Unreachable& fault) {
      server.disconnect();
      throw Unreachable(describe_fault(name_, server, fault.what()));
    }
  }

  static void mark_absent(const Share& share, std::span<const std::string> keys, std::vector<bool>& present) {
    Exchange exchange{share.server->connect()};
    exchange.requests.reserve(share.positions.size());
    // `u` leaves the item where it is in the LRU.
    for (const std::size_t position : share.positions) {
      exchange.requests.push_back({fmt::format("mg {} u\r\n", keys[position])});
    }
    run_exchanges({&exchange, 1});
    if (!exchange.error.empty()) throw Unreachable(exchange.error);
    for (std::size_t i = 0; i < share.positions.size(); ++i)
      present[share.positions[i]] = exchange.replies[i] != "EN";
  }

  std::string name_;
  std::vector<Server> servers_;
  ServerChoice choose_;
};

}  // namespace
}  // namespace stoker::memcached

namespace stoker {

std::unique_ptr<Store> open_memcached_store(const StoreConfig& config) {
  return std::make_unique<memcached::MemcachedStore>(config);
}

}  // namespace stoker
