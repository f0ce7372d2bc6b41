#include "viz/html.hpp"

#include <fmt/format.h>

#include "viz/labels.hpp"

namespace heed::detail {

std::string html_page(std::string_view title, std::string_view style, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{0}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; background: white; margin: 1.5em 2em; }}
h1 {{ font-size: 1.4em; }}
h2 {{ font-size: 1em; margin: 1.4em 0 0.4em; }}
{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}</body>
</html>
)",
                     xml_text(title), style, body);
}

}  // namespace heed::detail
