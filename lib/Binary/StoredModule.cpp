// Reading a stored module whole, and finding things in it by key.

#include "Items.h"
#include "witness/Binary/Binary.h"
#include "witness/Support/Parallel.h"

#include <ranges>

using namespace witness;

class StoredModule::Reader {
public:
  Reader(Context &context, stored::CheckedFile checked)
      : context(context), file(std::move(checked)), root(file.root()),
        decoder(context, file) {}

  /// Runs `read`, and gives its result unless the file turns out damaged.
  template <typename Read>
  auto run(Read read) -> absl::StatusOr<decltype(read())> {
    if (file.failed())
      return file.status;
    file.startRead();
    auto result = read();
    if (file.failed())
      return file.status;
    return result;
  }

  std::unique_ptr<Module> readHeader() {
    auto module = std::make_unique<Module>(context);
    module->stage = decoder.readEnum<Stage>(root.stage());
    module->name = decoder.readOptionalName(root.name());
    return module;
  }

  /// The faults that are reported never depend on threads: if several find any,
  /// one reads the file again.
  std::unique_ptr<Module> readModule(unsigned threads) {
    constexpr size_t listBytesPerThread = 1 << 17;
    threads = threadsFor(root.lists()->size(), listBytesPerThread, threads);
    file.checkAllPages(threads);
    if (threads > 1 && !file.failed()) {
      stored::CheckedFile trial = file;
      std::unique_ptr<Module> module = readHeader();
      readItemsOnThreads(*module, trial, threads);
      if (!trial.failed())
        return module;
    }
    std::unique_ptr<Module> module = readHeader();
    readItems(*module, file, decoder);
    return module;
  }

  std::unique_ptr<Module> readTypes() {
    std::unique_ptr<Module> module = readHeader();
    for (uint32_t next = 0;
         next < root.declarations()->size() && !file.failed();)
      module->add(decoder.readDeclaration(next));
    for (uint32_t next = 0; next < root.tables()->size() && !file.failed();)
      module->add(decoder.readTable(next++));
    return module;
  }

  std::unique_ptr<Module> readUnindexed() {
    std::unique_ptr<Module> module = readTypes();
    for (uint32_t next = 0; next < root.globals()->size() && !file.failed();)
      module->add(decoder.readGlobal(next++));
    return module;
  }

  std::unique_ptr<Module> readTypeInformation() {
    std::unique_ptr<Module> module = readTypes();
    // How functions pass a type tells whether its layout is fixed.
    for (uint32_t next = 0; next < root.functions()->size() && !file.failed();
         ++next)
      module->add(decoder.readFunctionHeader(next));
    return module;
  }

  /// The witnesses of `original`; with a configuration, only those whose kind
  /// and indices may be the same.
  std::vector<Witness> readWitnesses(NameId original,
                                     const Configuration *configuration) {
    auto keyOf = [&](const stored::WitnessIndexEntry &entry) {
      return std::pair(entry.original_hash(),
                       configuration ? entry.configuration_hash() : 0);
    };
    std::pair key(stored::hashOf(context[original]),
                  configuration ? stored::hashOf(context, *configuration) : 0);
    SmallVector<uint32_t> positions;
    for (const stored::WitnessIndexEntry &entry :
         findAll(root.witness_index(), key, keyOf))
      positions.push_back(entry.witness());
    llvm::sort(positions);

    std::vector<Witness> witnesses;
    for (uint32_t position : positions)
      if (Witness witness = decoder.readWitness(position);
          witness.original.name == original)
        witnesses.push_back(witness);
    return witnesses;
  }

  std::optional<Witness> readWitness(const WitnessKey &key) {
    for (const Witness &witness :
         readWitnesses(key.original, &key.configuration))
      if (canonicalKey(context, witness.key()) == canonicalKey(context, key))
        return witness;
    return std::nullopt;
  }

  std::optional<Function> readFunction(NameId name) {
    auto keyOf = [](const stored::FunctionIndexEntry &entry) {
      return entry.name_hash();
    };
    for (const stored::FunctionIndexEntry &entry :
         findAll(root.function_index(), stored::hashOf(context[name]), keyOf))
      if (decoder.readName(
              file.record(root.functions(), entry.function()).name()) == name)
        return decoder.readFunction(entry.function());
    return std::nullopt;
  }

private:
  /// The entries of a sorted index that have `key`.
  template <typename Entry, typename Key, typename KeyOf>
  SmallVector<Entry> findAll(const flatbuffers::Vector<const Entry *> *index,
                             Key key, KeyOf keyOf) {
    auto positions = std::views::iota(uint32_t(0), index->size());
    auto at = std::ranges::partition_point(positions, [&](uint32_t position) {
      return keyOf(file.record(index, position)) < key;
    });
    SmallVector<Entry> found;
    for (; at != positions.end() && keyOf(file.record(index, *at)) == key; ++at)
      found.push_back(file.record(index, *at));
    return found;
  }

  Context &context;
  stored::CheckedFile file;
  const stored::Module &root;
  Decoder decoder;
};

StoredModule::StoredModule(std::unique_ptr<Reader> reader)
    : reader(std::move(reader)) {}
StoredModule::StoredModule(StoredModule &&) noexcept = default;
StoredModule &StoredModule::operator=(StoredModule &&) noexcept = default;
StoredModule::~StoredModule() = default;

absl::StatusOr<StoredModule>
StoredModule::open(Context &context,
                   std::unique_ptr<llvm::MemoryBuffer> buffer) {
  stored::CheckedFile file(std::move(buffer));
  if (file.failed())
    return file.status;
  return StoredModule(std::make_unique<Reader>(context, std::move(file)));
}

absl::StatusOr<std::unique_ptr<Module>> StoredModule::readHeader() {
  return reader->run([&] { return reader->readHeader(); });
}

absl::StatusOr<std::unique_ptr<Module>>
StoredModule::readModule(unsigned threads) {
  return reader->run([&] { return reader->readModule(threads); });
}

absl::StatusOr<std::unique_ptr<Module>> StoredModule::readTypeInformation() {
  return reader->run([&] { return reader->readTypeInformation(); });
}

absl::StatusOr<std::unique_ptr<Module>> StoredModule::readUnindexed() {
  return reader->run([&] { return reader->readUnindexed(); });
}

absl::StatusOr<std::optional<Witness>>
StoredModule::findWitness(const WitnessKey &key) {
  return reader->run([&] { return reader->readWitness(key); });
}

absl::StatusOr<std::vector<Witness>>
StoredModule::findWitnesses(NameId original) {
  return reader->run([&] { return reader->readWitnesses(original, nullptr); });
}

absl::StatusOr<std::optional<Function>>
StoredModule::findFunction(NameId name) {
  return reader->run([&] { return reader->readFunction(name); });
}
