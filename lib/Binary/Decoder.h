// Turns the records of a stored module into IR, one at a time.

#ifndef WITNESS_LIB_BINARY_DECODER_H
#define WITNESS_LIB_BINARY_DECODER_H

#include "CheckedFile.h"
#include "llvm/Support/MemAlloc.h"

namespace witness {

/// After a fault the results are well-formed but meaningless; see CheckedFile.
class Decoder {
public:
  Decoder(Context &context, stored::CheckedFile &file);

  Function readFunction(uint32_t index);
  /// Only the name, type and linkage.
  Function readFunctionHeader(uint32_t index);
  Global readGlobal(uint32_t index);
  Witness readWitness(uint32_t index);
  Table readTable(uint32_t index);
  /// Moves `index` past the declaration and its members.
  Declaration readDeclaration(uint32_t &index, unsigned depth = 0);

  NameId readOptionalName(uint32_t reference) {
    return reference ? readName(reference) : NameId();
  }
  NameId readName(uint32_t reference);

  /// Converts a stored enum to the IR's.
  template <typename Enum, typename Stored>
  Enum readEnum(Stored value) {
    return file.require(value <= Stored::MAX, "a kind is unknown") ? Enum(value)
                                                                   : Enum();
  }

private:
  using Cursor = stored::CheckedFile::Cursor;

  /// What each record has been decoded to. Its memory comes zeroed from the
  /// system, so a lookup pays only for the pages that it uses.
  template <typename IdT>
  class Decoded {
  public:
    explicit Decoded(size_t count)
        : count(count), ids(static_cast<uint32_t *>(
                            llvm::safe_calloc(count, sizeof(uint32_t)))) {}
    IdT lookup(uint32_t index) const {
      return IdT(index < count ? ids[index] - 1 : IdT::none);
    }
    IdT remember(uint32_t index, IdT id) {
      if (index < count)
        ids[index] = id.index + 1;
      return id;
    }

  private:
    size_t count;
    std::unique_ptr<uint32_t[], llvm::FreeDeleter> ids;
  };

  struct Form {
    Opcode opcode = Opcode::Unknown;
    uint16_t numResults = 0;
    ShapeId shape;
  };

  /// How many values and blocks an operand can refer to.
  struct Locals {
    uint32_t numValues = 0, numBlocks = 0;
    bool isInBody = false;
  };

  NameId decodeName(uint32_t index);

  TypeId readNode(uint32_t reference, unsigned depth = 0);
  TypeId decodeNode(uint32_t index, unsigned depth);
  /// A proper type, and not a list or a signature.
  TypeId readType(uint32_t reference);
  TypeId readNodeOfKind(uint32_t reference, TypeKind kind);
  TypeId readOptionalList(uint32_t reference) {
    return reference ? readNodeOfKind(reference, TypeKind::List) : TypeId();
  }
  IndexSubsetId readSubset(uint32_t reference);
  Form readForm(uint32_t index);
  FunctionRef readFunctionRef(const stored::FunctionRef &record);
  void readHeader(const stored::Symbol &record, Symbol &symbol);
  ArrayRef<NameId> readSymbol(const stored::Symbol &record, Symbol &symbol);
  const Body *readBody(Cursor &cursor);
  LocalName readLocalName(Cursor &cursor);
  Phrase readPhrase(Cursor &cursor);
  void readOperands(Cursor &cursor, ShapeId shape, Locals locals);

  Context &context;
  stored::CheckedFile &file;
  const stored::Module &root;
  Location location;
  Decoded<NameId> names;
  Decoded<TypeId> types;
  Decoded<IndexSubsetId> subsets;
  /// By the name that holds their text.
  Decoded<ShapeId> shapes;
  std::vector<Form> forms;
  BodyBuilder builder;
  SmallVector<uint32_t> operands;
  SmallVector<LocalName> results;
};

} // namespace witness

#endif // WITNESS_LIB_BINARY_DECODER_H
