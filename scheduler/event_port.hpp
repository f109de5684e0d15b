// The `events` endpoint: requests in, replies out.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <zmq.hpp>

#include "scheduler/core/core.hpp"

namespace stoker {

class EventPort {
 public:
  explicit EventPort(zmq::socket_t socket) : socket_(std::move(socket)) {}

  zmq::socket_t& socket() { return socket_; }
  // Gives the core what has arrived, up to a bound, so that one commit covers many events. Returns how
  // many requests that was.
  std::size_t receive(core::Core& core);
  void reply(core::RequestId id, const Reply& reply);

 private:
  struct Sender {
    std::vector<zmq::message_t> envelope;
    std::string id;
  };

  void send(Sender& sender, const Reply& reply);

  zmq::socket_t socket_;
  core::RequestId next_request_ = 1;
  absl::flat_hash_map<core::RequestId, Sender> senders_;
};

}  // namespace stoker
