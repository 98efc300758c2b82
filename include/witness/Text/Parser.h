// Reads SIL text. grammar/sil.ebnf gives the syntax.

#ifndef WITNESS_TEXT_PARSER_H
#define WITNESS_TEXT_PARSER_H

#include "witness/IR/Module.h"
#include "witness/Support/Diagnostics.h"

namespace witness {

struct ParseOptions {
  /// Reads an instruction that is not in the opcode table like any other.
  bool allowUnknownInstructions = false;
  /// The number of the buffer's first line, if it is part of a larger file.
  uint32_t firstLine = 1;
  /// The most threads to use, or 0 for as many as there are cores. The result
  /// does not depend on it.
  unsigned threads = 1;
};

struct ParsedModule {
  /// All that could be read. A function with errors is there without its body.
  std::unique_ptr<Module> module;
  /// False if errors made the parser skip items.
  bool hasAllItems = true;
};

/// The buffer must end in a null byte, as LLVM's do by default. The context
/// keeps it, for diagnostics to quote.
ParsedModule parseModule(Context &context,
                         std::unique_ptr<llvm::MemoryBuffer> buffer,
                         Diagnostics &diagnostics,
                         const ParseOptions &options = {});

/// Reads one type, without its `$`. Gives none after an error.
TypeId parseType(Context &context, StringRef text, Diagnostics &diagnostics);

} // namespace witness

#endif // WITNESS_TEXT_PARSER_H
