// Turns Markdown into HTML that is safe to show.
#pragma once

#include <string>

namespace stoker::render {

// Raw HTML is shown as text, and a link to a script leads nowhere.
std::string markdown_to_html(const std::string& text);

}  // namespace stoker::render
