// Finds the symbols in running text.

#include "witness/Mangle/Filter.h"

#include "Punycode.h"
#include "witness/Mangle/Demangler.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"

#include <array>

using llvm::StringRef;

namespace witness {
namespace {

/// A token is a run of the characters of symbols, dots included.
constexpr auto tokenCharacters = [] {
  std::array<bool, 256> table = {};
  for (size_t c = 0; c < 128; ++c)
    table[c] = mangle::isSymbolCharacter(char(c)) || c == '.';
  return table;
}();

bool isTokenCharacter(char c) { return tokenCharacters[uint8_t(c)]; }

class Filter {
public:
  explicit Filter(llvm::raw_ostream &os) : os(os) {}

  void run(StringRef text);

private:
  StringRef demangleWithin(StringRef token, bool followsAt);

  llvm::raw_ostream &os;
  Demangler demangler{SymbolForms::Linker};
  llvm::SmallString<256> simplified;
};

} // namespace

/// Returns the part of `token` that is a symbol, whose text is then in
/// `simplified`. Returns nothing if there is none.
StringRef Filter::demangleWithin(StringRef token, bool followsAt) {
  // A full stop after a symbol belongs to the sentence.
  token = token.rtrim('.');
  if (size_t dollar = token.find('$'); dollar != StringRef::npos)
    token = token.drop_front(dollar - (dollar > 0 && token[dollar - 1] == '_'));
  else if (followsAt && token.starts_with("__swiftmacro_"))
    token = {token.data() - 1, token.size() + 1};
  else if (!token.ends_with("r"))
    return {};
  simplified.clear();
  return demangler.appendSimplified(token, simplified) ? token : StringRef();
}

void Filter::run(StringRef text) {
  const char *written = text.begin();
  for (const char *cursor = written; cursor != text.end();) {
    const char *first = std::find_if(cursor, text.end(), isTokenCharacter);
    cursor = std::find_if_not(first, text.end(), isTokenCharacter);
    StringRef symbol = demangleWithin({first, size_t(cursor - first)},
                                      first != written && first[-1] == '@');
    if (symbol.empty())
      continue;
    os << StringRef(written, symbol.begin() - written) << simplified;
    written = symbol.end();
  }
  os << StringRef(written, text.end() - written);
}

void demangleText(StringRef text, llvm::raw_ostream &os) {
  Filter(os).run(text);
}

absl::Status demangleStream(llvm::sys::fs::file_t input, llvm::raw_ostream &os,
                            llvm::function_ref<bool()> isUnwanted) {
  constexpr size_t chunkSize = 1 << 16;
  Filter filter(os);
  llvm::SmallString<0> pending;
  bool isInLongToken = false;
  while (!isUnwanted || !isUnwanted()) {
    size_t keptSize = pending.size();
    pending.resize_for_overwrite(keptSize + chunkSize);
    llvm::Expected<size_t> size = llvm::sys::fs::readNativeFile(
        input, {pending.data() + keptSize, chunkSize});
    if (!size)
      return absl::UnavailableError(llvm::toString(size.takeError()));
    pending.truncate(keptSize + *size);
    if (*size == 0)
      break;

    StringRef text = pending;
    if (isInLongToken) {
      StringRef tail = text.take_while(isTokenCharacter);
      os << tail;
      text = text.drop_front(tail.size());
      isInLongToken = text.empty();
    }
    // The last token may go on in the next chunk, so it waits, unless it is too
    // long to be a symbol already.
    size_t complete = text.size();
    while (complete > 0 && isTokenCharacter(text[complete - 1]))
      --complete;
    complete -= complete > 0 && text[complete - 1] == '@';
    filter.run(text.take_front(complete));
    text = text.drop_front(complete);
    if (text.size() > mangle::maxSymbolLength) {
      os << std::exchange(text, "");
      isInLongToken = true;
    }
    pending.erase(pending.begin(), pending.end() - text.size());
    os.flush();
  }
  filter.run(pending);
  return absl::OkStatus();
}

} // namespace witness
