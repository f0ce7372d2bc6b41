#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace heed::detail {

// Writes "PATH.partial", flushes it to the disk and renames it to `path`. Whether the disk fills or
// the process is killed, `path` holds either all its old bytes or all the new ones.
void write_atomically(const std::filesystem::path& path, std::string_view bytes);
// The same for pieces that follow one another, which spares joining them.
void write_atomically(const std::filesystem::path& path,
                      const std::vector<std::string_view>& pieces);

void create_folder(const std::filesystem::path& folder);  // with its parents, if need be

}  // namespace heed::detail
