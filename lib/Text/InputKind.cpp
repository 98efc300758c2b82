// Recognizes the files that people pass by mistake.

#include "InputKind.h"
#include "PhraseParser.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Path.h"

using namespace witness;

bool witness::diagnoseForeignFormat(StringRef text, Location start,
                                    StringRef fileName,
                                    Diagnostics &diagnostics) {
  auto refuse = [&](const char *what, const char *advice) {
    diagnostics.report(Diag::NotSil, start, what)
        .note({}, advice, fileName, llvm::sys::path::stem(fileName));
    return true;
  };
  StringRef head = text.take_front(1024);
  if (head.starts_with("\xE2\x9C\xA8\x0E"))
    return refuse("a binary Swift module (.swiftmodule or .sib)",
                  "to get SIL, run 'swiftc -emit-sil' on its sources, or "
                  "'sil-opt {0} -module-name {1}'");
  if (head.starts_with({"\xFF\xFE\0\0", 4}) ||
      head.starts_with({"\0\0\xFE\xFF", 4}))
    return refuse("UTF-32 text",
                  "convert it with 'iconv -f UTF-32 -t UTF-8 {0}'");
  if (llvm::hasUTF16ByteOrderMark({head.data(), head.size()}))
    return refuse("UTF-16 text",
                  "convert it with 'iconv -f UTF-16 -t UTF-8 {0}'");
  if (head.starts_with("\x1B["))
    return refuse("text with a terminal's colour codes",
                  "save the compiler's output with '-o FILE' or '> FILE'");
  if (head.contains('\0'))
    return refuse("binary data",
                  "to get SIL, run 'swiftc -emit-sil' on the Swift sources");
  if (head.rtrim().contains('\r') && !text.contains('\n'))
    return refuse("text whose lines end in a lone carriage return",
                  "convert it with 'tr \"\\r\" \"\\n\" < {0}'");
  return false;
}

bool witness::diagnoseSwiftSource(StringRef text, Location start,
                                  StringRef fileName,
                                  Diagnostics &diagnostics) {
  static constexpr StringRef swiftWords[] = {
      "import ", "func ", "struct ",   "class ",     "enum ",
      "let ",    "var ",  "protocol ", "extension ", "print("};
  bool looksLikeSwift = false;
  for (StringRef rest = text.ltrim("\xEF\xBB\xBF"); !rest.empty();
       rest = rest.split('\n').second) {
    StringRef line = rest.split('\n').first.ltrim();
    if (startsSilItem(line))
      return false;
    looksLikeSwift |= !line.starts_with("//") &&
                      llvm::any_of(swiftWords, [&](StringRef word) {
                        return line.contains(word);
                      });
  }
  if (looksLikeSwift)
    diagnostics.report(Diag::NotSil, start, "Swift source")
        .note({}, "to get SIL, run 'swiftc -emit-sil {0} | witness-opt'",
              fileName.ends_with(".swift") ? fileName : "FILE.swift");
  return looksLikeSwift;
}
