stoker_library(protocol codec.cpp invariant.cpp key_pattern.cpp log.cpp params_text.cpp reply_json.cpp
               request_json.cpp tag.cpp tag_pattern.cpp text.cpp time.cpp worker_messages.cpp)
target_link_libraries(stoker_protocol PUBLIC fmt::fmt absl::inlined_vector PRIVATE absl::time
                      nlohmann_json::nlohmann_json simdjson::simdjson)
