// Reads all items of a stored module. Functions are most of the work, so they
// are what several threads share.

#include "Items.h"
#include "witness/IR/Pipeline.h"

#include <mutex>

using namespace witness;

namespace {
/// Adds the items to a module in their order.
class ItemReader {
public:
  ItemReader(Module &module, stored::CheckedFile &file, Decoder &decoder)
      : module(module), file(file), decoder(decoder) {
    const stored::Module &root = file.root();
    module.context.reserve(root.names()->size(), root.types()->size());
    module.reserve(root.items()->size(), root.functions()->size(),
                   root.witnesses()->size());
  }

  /// Returns whether it has come to a function, which is the caller's to add.
  bool readUpToFunction();

  void add(const auto &entity) {
    if (!file.failed())
      module.add(entity);
  }

private:
  Module &module;
  stored::CheckedFile &file;
  Decoder &decoder;
  uint32_t nextItem = 0, nextDeclaration = 0;
};
} // namespace

bool ItemReader::readUpToFunction() {
  while (nextItem < file.root().items()->size() && !file.failed()) {
    switch (decoder.readEnum<ItemKind>(
        file.record(file.root().items(), nextItem++))) {
    case ItemKind::Declaration:
      add(decoder.readDeclaration(nextDeclaration));
      break;
    case ItemKind::Global:
      add(decoder.readGlobal(module.globals().size()));
      break;
    case ItemKind::Function:
      return true;
    case ItemKind::Witness:
      add(decoder.readWitness(module.witnesses().size()));
      break;
    case ItemKind::Table:
      add(decoder.readTable(module.tables().size()));
      break;
    }
  }
  return false;
}

void witness::readItems(Module &module, stored::CheckedFile &file,
                        Decoder &decoder) {
  ItemReader items(module, file, decoder);
  while (items.readUpToFunction())
    items.add(decoder.readFunction(module.functions().size()));
}

void witness::readItemsOnThreads(Module &module, stored::CheckedFile &file,
                                 unsigned threads) {
  const stored::CheckedFile unread = file;
  stored::CheckedFile joined = file;
  std::mutex joining;
  Decoder decoder(module.context, file);
  ItemReader items(module, file, decoder);

  constexpr size_t partLength = 512;
  size_t count = file.root().functions()->size();
  std::vector<std::vector<Function>> parts(llvm::divideCeil(count, partLength));
  auto read = [&](Context &context, Pipeline::NextPart nextPart) {
    stored::CheckedFile ownFile = unread;
    Decoder ownDecoder(context, ownFile, decoder);
    while (std::optional<size_t> part = nextPart()) {
      size_t index = *part * partLength,
             end = std::min(index + partLength, count);
      parts[*part].reserve(partLength);
      for (; index < end && !ownFile.failed(); ++index)
        parts[*part].push_back(ownDecoder.readFunction(index));
      if (ownFile.failed())
        parts[*part].clear();
    }
    std::lock_guard lock(joining);
    joined.join(ownFile);
  };
  auto take = [&](size_t part) {
    file.require(!parts[part].empty(), "a function is damaged");
    for (const Function &function : std::exchange(parts[part], {}))
      if (items.readUpToFunction())
        items.add(function);
    return !file.failed();
  };
  Pipeline::run(module.context, threads, parts.size(), read, take);
  file.join(joined);
  file.require(!items.readUpToFunction(), "a function is missing");
}
