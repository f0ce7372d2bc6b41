#include "datasets/text/foreign_formats.hpp"

#include <initializer_list>

#include "autograd/error.hpp"

namespace heed::detail {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view signature;
  const char *what, *advice;
  std::size_t offset = 0;
};

constexpr const char* export_advice = "export it as CSV or JSON Lines";
constexpr const char* unpack_advice = "unpack it and give the file inside";

void refuse_formats(const std::string& name, std::string_view start,
                    std::initializer_list<ForeignFormat> formats) {
  for (const ForeignFormat& format : formats) {
    if (start.size() > format.offset && start.substr(format.offset).starts_with(format.signature)) {
      fail("{} is {}, which heed does not read; {}", name, format.what, format.advice);
    }
  }
}

}  // namespace

void refuse_binary_format(const std::string& name, std::string_view start) {
  // Text may begin with "PAR1" too, but a control character does not follow it.
  const bool parquet = start.size() > 4 && start.starts_with("PAR1") &&
                       static_cast<unsigned char>(start[4]) < ' ' &&
                       "\t\r\n"sv.find(start[4]) == std::string_view::npos;
  if (parquet) fail("{} is a Parquet file, which heed does not read; {}", name, export_advice);
  refuse_formats(name, start,
                 {{"ARROW1\0"sv, "an Arrow file", export_advice},
                  {"\xFF\xFF\xFF\xFF", "an Arrow stream", export_advice},
                  {"SQLite format 3\0"sv, "an SQLite database", export_advice},
                  {"\x93NUMPY", "a NumPy array", export_advice},
                  {"\x89HDF", "an HDF5 file", export_advice},
                  {"\x80\x02", "a Python pickle", export_advice},
                  {"\x80\x03", "a Python pickle", export_advice},
                  {"\x80\x04", "a Python pickle", export_advice},
                  {"\x80\x05", "a Python pickle", export_advice},
                  {"\xD0\xCF\x11\xE0", "a workbook or an office document", "save it as CSV UTF-8"},
                  {"%PDF-1.", "a PDF document", "extract its text"},
                  {"\xBA\x16\x4F\x2F", "a fastText binary model", "give its .vec file"},
                  {"7z\xBC\xAF", "a 7-Zip archive", unpack_advice},
                  {"Rar!\x1A", "a RAR archive", unpack_advice},
                  {"\x04\x22\x4D\x18", "LZ4 data", unpack_advice},
                  {"ustar\0"sv, "a tar archive", unpack_advice, 257},
                  {"ustar  \0"sv, "a tar archive", unpack_advice, 257}});
}

void refuse_markup_format(const std::string& name, std::string_view first_line) {
  refuse_formats(
      name, first_line,
      {{"<?xml ", "XML, such as TMX or XLIFF", export_advice},
       {"<tmx ", "TMX", export_advice},
       {"<!DOCTYPE ", "HTML or XML", export_advice},
       {"{\\rtf1", "an RTF document", "save it as plain text"},
       {"version https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"}});
}

}  // namespace heed::detail
