// Checks what kind of input there is, and reads it, a large one on several
// threads.

#include "witness/Text/Parser.h"
#include "InputKind.h"
#include "ModuleParser.h"
#include "witness/IR/Parallel.h"
#include "witness/IR/Transfer.h"

using namespace witness;

namespace {
/// A part of the text that is read ahead, into a context of its own. It starts
/// at a line that looks like a function, but that may be inside a comment or a
/// string; so it counts only if the reading before it stops at that very byte.
/// It is also dropped if it has diagnostics, which thus never depend on
/// threads.
struct Lookahead {
  void parse(StringRef text, Location start, const ParseOptions &options) {
    Diagnostics diagnostics;
    Lexer lexer(text, start, diagnostics);
    lexer.seek(begin);
    ModuleParser(module, lexer, options).parseUntil(limit);
    if (diagnostics.take().empty() && module.stage == Stage::Unspecified)
      end = lexer.position();
  }

  const char *begin = nullptr, *limit = nullptr;
  /// Where the reading stopped, if it went well.
  const char *end = nullptr;
  Context context;
  Module module{context};
};
} // namespace

/// Returns whether every item could be read.
static bool parseItems(Module &module, StringRef text, Location start,
                       Diagnostics &diagnostics, const ParseOptions &options) {
  constexpr size_t minimumPartSize = 1 << 20;
  unsigned numParts = threadsFor(text.size(), minimumPartSize, options.threads);
  std::deque<Lookahead> parts(numParts - 1);
  const char *limit = text.end();
  for (unsigned part = numParts - 1; part > 0; --part) {
    size_t lineBreak = text.find("\nsil ", text.size() / numParts * part);
    parts[part - 1].limit = limit;
    parts[part - 1].begin = limit = lineBreak == StringRef::npos
                                        ? text.end()
                                        : text.begin() + lineBreak + 1;
  }

  Lexer lexer(text, start, diagnostics);
  ModuleParser parser(module, lexer, options);
  runOnThreads(numParts, [&](unsigned part) {
    if (part == 0)
      parser.parseUntil(limit);
    else
      parts[part - 1].parse(text, start, options);
  });
  for (; !parts.empty(); parts.pop_front()) {
    const Lookahead &part = parts.front();
    if (part.end && lexer.position() == part.begin && !diagnostics.isFull()) {
      appendCopy(module, part.module);
      lexer.seek(part.end);
    }
    parser.parseUntil(part.limit);
  }
  return parser.hasAllItems;
}

ParsedModule witness::parseModule(Context &context,
                                  std::unique_ptr<llvm::MemoryBuffer> buffer,
                                  Diagnostics &diagnostics,
                                  const ParseOptions &options) {
  ParsedModule result{std::make_unique<Module>(context), /*hasAllItems=*/false};
  StringRef text = buffer->getBuffer();
  std::string fileName = buffer->getBufferIdentifier().str();
  Location start;
  if (text.size() > limits::fileSize ||
      !(start =
            context.sources.addText(std::move(buffer), options.firstLine))) {
    diagnostics.report(Diag::LimitExceeded, context.sources.addBinary(fileName),
                       "the size of the input",
                       "2 GiB for a file and 4 GiB for all");
    return result;
  }

  if (diagnoseForeignFormat(text, context.sources.addBinary(fileName), fileName,
                            diagnostics) ||
      diagnoseSwiftSource(text, start, fileName, diagnostics))
    return result;

  result.hasAllItems =
      parseItems(*result.module, text, start, diagnostics, options);
  return result;
}

TypeId witness::parseType(Context &context, StringRef text,
                          Diagnostics &diagnostics) {
  std::unique_ptr<llvm::MemoryBuffer> buffer =
      llvm::MemoryBuffer::getMemBufferCopy(text, "<type>");
  text = buffer->getBuffer();
  Lexer lexer(text, context.sources.addText(std::move(buffer)), diagnostics);
  TypeId type = TypeParser(context, lexer).parseType();
  lexer.skipLineBreaks();
  return !type || lexer.atEnd() ? type : lexer.expected("the end of the type");
}
