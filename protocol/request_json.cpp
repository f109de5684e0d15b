// Reads a request, and refuses one that is malformed or past a limit.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "protocol/limits.hpp"
#include "protocol/tag.hpp"
#include "protocol/text.hpp"
#include "protocol/wire.hpp"

namespace stoker {
namespace {

using Json = nlohmann::json;

struct Refused : std::runtime_error {
  Refused(ErrorCode given, const std::string& message) : runtime_error(message), code(given) {}
  ErrorCode code;
};

[[noreturn]] void bad(const std::string& message) { throw Refused(ErrorCode::bad_request, message); }
[[noreturn]] void too_large(const std::string& message) { throw Refused(ErrorCode::too_large, message); }

// Before parsing, so that megabytes of brackets cost no memory.
void check_depth(std::string_view json) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    const char byte = json[i];
    if (byte == '"') in_string = !in_string;
    if (in_string) {
      if (byte == '\\') ++i;
    } else if (byte == ']' || byte == '}') {
      --depth;
    } else if ((byte == '[' || byte == '{') && ++depth > limits::json_depth) {
      too_large(fmt::format("the request is nested more than {} deep", limits::json_depth));
    }
  }
}

// Null counts as left out.
const Json* field(const Json& request, const char* name) {
  const auto found = request.find(name);
  return found == request.end() || found->is_null() ? nullptr : &*found;
}

bool flag(const Json& request, const char* name) {
  const Json* value = field(request, name);
  if (value != nullptr && !value->is_boolean()) bad(fmt::format("\"{}\" must be true or false", name));
  return value != nullptr && value->get<bool>();
}

std::string text(const Json& request, const char* name) {
  const Json* value = field(request, name);
  if (value == nullptr || !value->is_string()) bad(fmt::format("the request needs \"{}\", a string", name));
  return value->get<std::string>();
}

std::vector<std::string> texts(const Json& request, const char* name) {
  const Json* list = field(request, name);
  if (list == nullptr) return {};
  if (!list->is_array() || !std::all_of(list->begin(), list->end(), std::mem_fn(&Json::is_string)))
    bad(fmt::format("\"{}\" must be a list of strings", name));
  if (list->size() > limits::request_tags) {
    too_large(fmt::format("the request has {} {}, over the limit of {}; send them in several requests",
                          list->size(), name, limits::request_tags));
  }
  return list->get<std::vector<std::string>>();
}

Wait wait(const Json& request) {
  Duration timeout = limits::default_wait;
  if (const Json* value = field(request, "timeout_ms")) {
    if (!value->is_number() || value->get<double>() < 0) bad("\"timeout_ms\" must be a number, 0 or more");
    if (value->get<double>() > static_cast<double>(limits::longest_wait.count()))
      too_large(fmt::format("\"timeout_ms\" is over the limit of {}", limits::longest_wait.count()));
    timeout = Duration{value->get<std::int64_t>()};
  }
  return flag(request, "wait") ? Wait(timeout) : std::nullopt;
}

std::optional<WallTime> time_at(const Json& request) {
  const Json* value = field(request, "at");
  if (value == nullptr) return std::nullopt;
  const auto time = parse_time(value->is_string() ? value->get<std::string>() : value->dump());
  if (!time) bad(R"("at" must be Unix seconds, or a time such as "2027-01-01T09:00:00Z")");
  return time;
}

Request want(const Json& request) {
  Want want{text(request, "view"), {}, wait(request)};
  const Json* params = field(request, "params");
  // PHP writes an empty map as [].
  if (params == nullptr || (params->is_array() && params->empty())) return want;
  if (!params->is_object()) bad(R"("params" must be an object, such as {"id": 5})");
  for (const auto& param : params->items()) {
    const Json& value = param.value();
    if (!value.is_string() && !value.is_number())
      bad(fmt::format("the param {} must be a string or a number", quote(param.key())));
    want.params[param.key()] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return want;
}

Request notify(const Json& request) {
  if (field(request, "tags") == nullptr) bad("\"notify\" needs \"tags\", a list of strings");
  Notify event{.tags = texts(request, "tags"),
               .wait = wait(request),
               .dry_run = flag(request, "dry_run"),
               .at = time_at(request)};
  for (std::string& tag : event.tags) {
    auto parsed = parse_tag(tag);
    if (const auto* refusal = std::get_if<Refusal>(&parsed)) throw Refused(refusal->code, refusal->message);
    tag = std::get<std::string>(std::move(parsed));
  }
  return event;
}

Request entries(const Json& request) {
  const Json* from = field(request, "from");
  if (from != nullptr && !from->is_number_unsigned()) bad(R"("from" must be the "next" of an earlier reply)");
  return AskEntries{text(request, "view"), from == nullptr ? 0 : from->get<std::uint64_t>()};
}

Request repair(const Json& request) {
  Repair repair{text(request, "view"), texts(request, "entries"), wait(request)};
  if (const Json* pages = field(request, "pages")) {
    if (!pages->is_number_unsigned() || *pages > limits::pages)
      bad(fmt::format("\"pages\" must be a whole number, at most {}", limits::pages));
    repair.pages = pages->get<std::uint32_t>();
  }
  for (Params& params : repair.entries) params = params_from_text(params);
  return repair;
}

Request read(const Json& request, std::string_view named) {
  if (const Json* version = field(request, "v"); version != nullptr && *version != 1)
    bad("this stoker speaks version 1 of the protocol; send \"v\": 1, or upgrade stoker");
  const std::string op =
      named.empty() || field(request, "op") != nullptr ? text(request, "op") : std::string(named);
  if (!named.empty() && op != named)
    bad(fmt::format("the path names the op {} and the body {}; leave \"op\" out", quote(named), quote(op)));
  if (op == "notify") return notify(request);
  if (op == "rebuild")
    return Rebuild{texts(request, "views"), texts(request, "keys"), flag(request, "force"), wait(request)};
  if (op == "want") return want(request);
  if (op == "status") return AskStatus{};
  if (op == "why") return AskWhy{text(request, "key")};
  if (op == "entries") return entries(request);
  if (op == "repair") return repair(request);
  bad(fmt::format("there is no op {}; use one of: notify, rebuild, want, status, why, entries, repair",
                  quote(op)));
}

}  // namespace

std::variant<Refusal, std::string> parse_tag(std::string_view text) {
  if (text.size() > limits::tag_bytes) {
    return Refusal{ErrorCode::too_large, fmt::format("the tag {} has {} bytes, over the limit of {}",
                                                     quote(text), text.size(), limits::tag_bytes)};
  }
  std::string tag = normalise_tag(text);
  if (tag.empty())
    return Refusal{ErrorCode::bad_request, "a tag is empty; to rebuild everything, use \"rebuild\""};
  if (static_cast<std::size_t>(std::count(tag.begin(), tag.end(), '/')) >= limits::tag_segments) {
    return Refusal{ErrorCode::too_large,
                   fmt::format("the tag {} has more than {} segments", quote(text), limits::tag_segments)};
  }
  return tag;
}

ParsedRequest parse_request(std::string_view json, std::string_view op) {
  ParsedRequest parsed;
  try {
    if (json.size() > limits::request_bytes) {
      too_large(fmt::format("the request has {} bytes, over the limit of {}; send it in several parts",
                            json.size(), limits::request_bytes));
    }
    check_depth(json);
    const Json request = Json::parse(json);
    if (!request.is_object()) bad(R"(a request must be a JSON object, such as {"op":"status"})");
    if (const auto id = request.find("id"); id != request.end()) parsed.id = id->dump();
    parsed.content = read(request, op);
  } catch (const Refused& refused) {
    parsed.content = Refusal{refused.code, refused.what()};
  } catch (const Json::exception& error) {
    // The library ends its message with the token that it was reading, which may be megabytes long.
    const std::string_view detail = error.what();
    const std::string_view cause = detail.substr(detail.find(']') + 2);
    parsed.content = Refusal{ErrorCode::bad_request,
                             fmt::format("the request is not JSON in UTF-8: {}", cause.substr(0, 200))};
  }
  return parsed;
}

}  // namespace stoker
