// Appends text so that it stays text in HTML, XML or a JSON string.
#pragma once

#include <string>

namespace stoker::render {

// Escapes `{` too, so that no content can pass for an anchor.
void append_html(std::string& out, const std::string& text);
// Escapes `{` alone, for markup that is safe already.
void append_without_anchors(std::string& out, const std::string& markup);

// These three write U+FFFD for each byte of broken UTF-8. The XML ones drop what XML 1.0 forbids.
void append_xml(std::string& out, const std::string& text);
void append_xml_markup(std::string& out, const std::string& markup);
// Without the quotes around it.
void append_json_text(std::string& out, const std::string& text);

}  // namespace stoker::render
