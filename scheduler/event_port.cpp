#include "scheduler/event_port.hpp"

#include <algorithm>
#include <zmq_addon.hpp>

#include "protocol/wire.hpp"
#include "scheduler/listener.hpp"

namespace stoker {
namespace {

// Then the workers and the disk have their turn.
constexpr Duration longest_turn{5};

// The sender's name, and all up to the empty delimiter if it sent one.
std::size_t envelope_size(const std::vector<zmq::message_t>& frames) {
  const auto delimiter = std::find_if(frames.begin(), frames.end() - 1, std::mem_fn(&zmq::message_t::empty));
  return delimiter == frames.end() - 1 ? 1 : static_cast<std::size_t>(delimiter - frames.begin()) + 1;
}

}  // namespace

std::size_t EventPort::receive(core::Core& core) {
  const core::RequestId first = next_request_;
  const Instant until = std::chrono::steady_clock::now() + longest_turn;
  for (core::Now now; now.instant < until;) {
    Sender sender;
    std::vector<zmq::message_t>& frames = sender.envelope;
    frames.reserve(3);
    if (!zmq::recv_multipart(socket_, std::back_inserter(frames), zmq::recv_flags::dontwait)) break;
    const std::size_t envelope = envelope_size(frames);
    ParsedRequest parsed =
        frames.size() == envelope + 1
            ? parse_request(frames.back().to_string_view())
            : ParsedRequest{"", Refusal{ErrorCode::bad_request, "a request is one frame of JSON"}};
    frames.resize(envelope);
    sender.id = std::move(parsed.id);
    now = read_clocks();
    if (const auto* refusal = std::get_if<Refusal>(&parsed.content)) {
      send(sender, *refusal);
      continue;
    }
    senders_.emplace(next_request_, std::move(sender));
    core.request(now, next_request_++, std::get<Request>(parsed.content));
  }
  return next_request_ - first;
}

void EventPort::reply(core::RequestId id, const Reply& reply) { send(senders_.extract(id).mapped(), reply); }

void EventPort::send(Sender& sender, const Reply& reply) {
  sender.envelope.emplace_back(format_reply(reply, sender.id));
  // A ROUTER drops what it cannot deliver; the client's time-out covers that.
  static_cast<void>(zmq::send_multipart(socket_, sender.envelope, zmq::send_flags::dontwait));
}

}  // namespace stoker
