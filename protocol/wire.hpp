// The JSON of the `events` endpoint, as docs/protocol.md specifies it.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "protocol/requests.hpp"

namespace stoker {

struct ParsedRequest {
  std::string id;  // As JSON, to be echoed; empty if there is none.
  std::variant<Refusal, Request> content;
};

// Never throws: whatever is wrong comes back as a Refusal. `op`, if given, is the one that an HTTP path
// names.
ParsedRequest parse_request(std::string_view json, std::string_view op = {});
// A tag as an event may carry it, normalised, or the reason why it may not.
std::variant<Refusal, std::string> parse_tag(std::string_view text);

// Params may hold any bytes and JSON may not, so on the wire those over 0x7E are written %XX too.
std::string params_to_text(std::string_view params);
Params params_from_text(std::string_view text);

std::string format_reply(const Reply& reply, std::string_view id = {});

}  // namespace stoker
