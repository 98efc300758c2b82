// A folder in the cache, and the records that make work in it incremental.

#include "BuildFolder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <set>
#include <sys/file.h>
#include <unistd.h>

using namespace witness;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

std::string witness::joinPath(const llvm::Twine &folder,
                              const llvm::Twine &name) {
  llvm::SmallString<256> path;
  llvm::sys::path::append(path, folder, name);
  return std::string(path);
}

std::string witness::absolutePath(StringRef path, StringRef folder) {
  llvm::SmallString<256> whole(
      llvm::sys::path::is_absolute(path) ? path.str() : joinPath(folder, path));
  std::ignore = fs::make_absolute(whole);
  llvm::sys::path::remove_dots(whole);
  return std::string(whole);
}

std::string witness::digest(ArrayRef<std::string> words) {
  std::string text = llvm::join(words, StringRef("\0", 1));
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true, 16);
}

using FileVisitor = function_ref<void(StringRef, const fs::file_status &)>;

/// Follows links, as compilers do, but enters no folder twice.
static void walkFiles(StringRef path, FileVisitor visit,
                      std::set<fs::UniqueID> &entered) {
  fs::file_status status;
  if (fs::status(path, status))
    return;
  if (!fs::is_directory(status))
    return visit(path, status);
  if (!entered.insert(status.getUniqueID()).second)
    return;
  Strings entries;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error))
    if (!llvm::sys::path::filename(entry->path()).starts_with("."))
      entries.push_back(entry->path());
  llvm::sort(entries);
  for (const std::string &entry : entries)
    walkFiles(entry, visit, entered);
}

static void walkFiles(StringRef path, FileVisitor visit) {
  std::set<fs::UniqueID> entered;
  walkFiles(path, visit, entered);
}

std::string witness::stampOf(StringRef path) {
  Strings facts;
  walkFiles(path, [&](StringRef file, const fs::file_status &status) {
    facts.push_back(llvm::formatv(
        "{0} {1} {2}", file, status.getSize(),
        status.getLastModificationTime().time_since_epoch().count()));
  });
  return digest(facts);
}

std::string witness::readText(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

static absl::Status cannotWrite(StringRef path, std::error_code error) {
  return absl::UnavailableError(
      llvm::formatv("cannot write '{0}': {1}", path, error.message()).str());
}

absl::Status witness::writeText(StringRef path, StringRef text) {
  // Whoever writes has the folder, so the temporary name can be a fixed one.
  std::string temporary = (path + ".new").str();
  std::error_code error;
  llvm::raw_fd_ostream os(temporary, error);
  if (error)
    return cannotWrite(path, error);
  os << text;
  os.close();
  error = os.has_error() ? os.error() : fs::rename(temporary, path);
  os.clear_error();
  if (!error)
    return absl::OkStatus();
  std::ignore = fs::remove(temporary);
  return cannotWrite(path, error);
}

// rule ::= target ':' path*, where `\ `, `\#` and `$$` are escapes. All rules
// have the same inputs.
Strings witness::readDependencies(StringRef path, StringRef folder) {
  std::string text = readText(path), word;
  Strings inputs;
  bool isInput = false;
  for (StringRef rest = text; !rest.empty(); rest = rest.drop_front()) {
    if (rest.starts_with("\\ ") || rest.starts_with("\\#") ||
        rest.starts_with("$$")) {
      rest = rest.drop_front();
      word += rest.front();
      continue;
    }
    bool continuesLine = rest.starts_with("\\\n");
    if (continuesLine)
      rest = rest.drop_front();
    if (rest.front() != ' ' && rest.front() != '\n') {
      word += rest.front();
      continue;
    }
    if (isInput && !word.empty())
      inputs.push_back(absolutePath(word, folder));
    isInput |= word.ends_with(':');
    word.clear();
    if (rest.front() == '\n' && !continuesLine)
      break;
  }
  return inputs;
}

absl::StatusOr<BuildFolder> BuildFolder::open(std::string path) {
  if (std::error_code error = fs::create_directories(path))
    return cannotWrite(path, error);
  // Unlike LLVM's locks, these also keep out other threads.
  int lock = ::open(joinPath(path, "lock").c_str(),
                    O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  BuildFolder folder(std::move(path), lock);
  if (lock < 0 || access(folder.path.c_str(), W_OK) != 0 ||
      llvm::sys::RetryAfterSignal(-1, ::flock, lock, LOCK_EX) != 0)
    return cannotWrite(folder.path, {errno, std::generic_category()});
  return folder;
}

BuildFolder::~BuildFolder() {
  if (lock >= 0)
    close(lock);
}

/// It covers the result too, so that a damaged record counts as a stale one.
std::string BuildStep::seal(const Strings &files,
                            const json::Value &result) const {
  Strings facts = {settings, llvm::formatv("{0}", result)};
  for (const std::string &file : files)
    facts.push_back(file + stampOf(file));
  return digest(facts);
}

std::optional<json::Value> BuildStep::lastResult() const {
  json::Value last = parseJson(readText(record));
  const json::Value &result = memberOf(last, "result");
  if (stringOf(last, "seal") != seal(stringsOf(last, "files"), result))
    return std::nullopt;
  return result;
}

void BuildStep::finish(Strings inputs, const Strings &outputs,
                       json::Value result) const {
  llvm::sort(inputs);
  inputs.erase(llvm::unique(inputs), inputs.end());
  Strings files = inputs;
  llvm::append_range(files, outputs);
  std::string sealed = seal(files, result);

  bool canRemember = llvm::all_of(
      files, [](const std::string &file) { return json::isUTF8(file); });
  llvm::sys::TimePoint<> now = std::chrono::system_clock::now();
  for (const std::string &input : inputs)
    walkFiles(input, [&](StringRef, const fs::file_status &status) {
      llvm::sys::TimePoint<> changed = status.getLastModificationTime();
      canRemember &= changed < start || changed > now;
    });
  // Without a record, the work is only done again.
  std::ignore = fs::remove(record);
  if (canRemember)
    std::ignore = writeText(
        record,
        llvm::formatv("{0}",
                      json::Value(json::Object{{"seal", sealed},
                                               {"files", files},
                                               {"result", std::move(result)}}))
            .str());
}

const json::Value &witness::memberOf(const json::Value &object, StringRef key) {
  static const json::Value null = nullptr;
  const json::Object *members = object.getAsObject();
  const json::Value *member = members ? members->get(key) : nullptr;
  return member ? *member : null;
}

ArrayRef<json::Value> witness::arrayOf(const json::Value &object,
                                       StringRef key) {
  const json::Array *array = memberOf(object, key).getAsArray();
  return array ? ArrayRef(array->data(), array->size())
               : ArrayRef<json::Value>();
}

std::string witness::stringOf(const json::Value &object, StringRef key) {
  return memberOf(object, key).getAsString().value_or("").str();
}

Strings witness::stringsOf(const json::Value &object, StringRef key) {
  Strings strings;
  for (const json::Value &element : arrayOf(object, key))
    strings.emplace_back(element.getAsString().value_or(""));
  return strings;
}

json::Value witness::parseJson(StringRef text) {
  return llvm::expectedToOptional(json::parse(text)).value_or(nullptr);
}
