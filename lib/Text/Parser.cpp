// Checks what kind of input there is, and reads it, a large one on several
// threads.

#include "witness/Text/Parser.h"
#include "InputKind.h"
#include "ModuleParser.h"
#include "witness/IR/Pipeline.h"
#include "witness/Support/Parallel.h"

using namespace witness;

namespace {
/// A part of the text that is read ahead. It starts at a line that looks like
/// an item, but that may be inside a comment or a string; so it counts only if
/// the reading before it stops at that very byte. It is also dropped if it has
/// diagnostics, which thus never depend on threads.
struct TextPart {
  const char *begin, *end;
  /// Null unless the reading went well.
  std::unique_ptr<Module> items;
};
} // namespace

/// Small enough for its items to be in the cache still when they are taken.
static constexpr size_t textPartSize = 1 << 17;

static std::vector<TextPart> splitText(StringRef text, const char *begin) {
  std::vector<TextPart> parts;
  while (begin != text.end()) {
    size_t lineBreak = std::string_view(text).find(
        "\nsil", begin - text.begin() + textPartSize);
    const char *end = lineBreak == StringRef::npos
                          ? text.end()
                          : text.begin() + lineBreak + 1;
    parts.push_back({std::exchange(begin, end), end});
  }
  return parts;
}

/// Returns whether every item could be read.
static bool parseItems(Module &module, StringRef text, Location start,
                       Diagnostics &diagnostics, const ParseOptions &options) {
  Lexer lexer(text, start, diagnostics);
  ModuleParser parser(module.context, lexer, options);
  unsigned threads = threadsFor(text.size(), 2 * textPartSize, options.threads);
  std::vector<TextPart> parts;
  if (threads > 1) {
    lexer.skipLineBreaks();
    parts = splitText(text, lexer.position());
  }
  // One huge function is best read here, where its scratch memory is reused.
  threads = std::min<size_t>(threads, parts.size());
  if (threads <= 1) {
    parser.parseUntil(text.end(), module);
    return parser.hasAllItems;
  }

  auto readAhead = [&](Context &context, Pipeline::NextPart nextPart) {
    Diagnostics found;
    Lexer ownLexer(text, start, found);
    ModuleParser ownParser(context, ownLexer, options);
    while (std::optional<size_t> index = nextPart()) {
      TextPart &part = parts[*index];
      // What has been read past must not be read again and again.
      if (ownLexer.position() > part.begin)
        continue;
      auto items = std::make_unique<Module>(context);
      ownLexer.seek(part.begin);
      ownParser.parseUntil(part.end, *items);
      if (found.take().empty() && ownLexer.position() == part.end)
        part.items = std::move(items);
    }
  };
  auto take = [&](size_t index) {
    TextPart part = std::move(parts[index]);
    bool hasStage = part.items && part.items->stage != Stage::Unspecified;
    if (part.items && lexer.position() == part.begin && !diagnostics.isFull() &&
        !(hasStage && module.stage != Stage::Unspecified)) {
      if (hasStage)
        module.stage = part.items->stage;
      module.addAll(*part.items);
      lexer.seek(part.end);
    }
    parser.parseUntil(part.end, module);
    return lexer.position() >= part.end;
  };
  // Guesses, to spare the threads most pauses and copies for growth.
  module.reserve(text.size() / 256, text.size() / 512, text.size() / 1024);
  module.context.reserve(text.size() / 1024, text.size() / 256);
  Pipeline::run(module.context, threads, parts.size(), readAhead, take);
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
