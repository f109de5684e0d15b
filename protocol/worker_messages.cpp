#include "protocol/worker_messages.hpp"

#include <fmt/core.h>

namespace stoker {
namespace {

template <typename Message>
std::string encode(const Message& message) {
  std::string frame;
  Encoder encoder(frame);
  encoder.put(worker_protocol_version);
  encoder.put(message);
  return frame;
}

template <typename Message>
Message decode(std::string_view frame) {
  Decoder decoder(frame);
  if (const auto version = decoder.take<std::uint64_t>(); version != worker_protocol_version) {
    throw VersionMismatch(fmt::format(
        "the other side speaks worker protocol {} and this side speaks {}; run one release of stoker on both",
        version, worker_protocol_version));
  }
  auto message = decoder.take<Message>();
  if (!decoder.rest().empty()) throw DecodeError("the bytes hold more than one message");
  return message;
}

}  // namespace

std::string encode_frame(const ToScheduler& message) { return encode(message); }
std::string encode_frame(const ToWorker& message) { return encode(message); }
ToScheduler decode_to_scheduler(std::string_view frame) { return decode<ToScheduler>(frame); }
ToWorker decode_to_worker(std::string_view frame) { return decode<ToWorker>(frame); }

}  // namespace stoker
