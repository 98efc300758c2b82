// Turns the records of a stored module into IR, one at a time.

#ifndef WITNESS_LIB_BINARY_DECODER_H
#define WITNESS_LIB_BINARY_DECODER_H

#include "CheckedFile.h"

namespace witness {

/// After a fault the results are well-formed but meaningless; see CheckedFile.
class Decoder {
public:
  Decoder(Context &context, stored::CheckedFile &file);
  /// For another thread, with its own handles on the context and the file.
  /// Neither decodes again what the other has.
  Decoder(Context &context, stored::CheckedFile &file, const Decoder &sibling);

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
  NameId readName(uint32_t reference) {
    NameId known = names.lookup(reference - 1);
    return known ? known
                 : names.remember(reference - 1, decodeName(reference - 1));
  }

  /// Converts a stored enum to the IR's.
  template <typename Enum, typename Stored>
  Enum readEnum(Stored value) {
    return file.require(value <= Stored::MAX, "a kind is unknown") ? Enum(value)
                                                                   : Enum();
  }

private:
  using Cursor = stored::CheckedFile::Cursor;

  /// Unlike calloc, it never has to clear memory that was used before.
  static std::shared_ptr<uint32_t[]> mapZeros(size_t count);

  /// What each record has been decoded to. Its memory comes zeroed from the
  /// system, so a lookup pays only for the pages that it uses. Copies share it.
  template <typename IdT>
  class Decoded {
  public:
    explicit Decoded(size_t count) : count(count), ids(mapZeros(count)) {}
    IdT lookup(uint32_t index) const {
      return IdT(index < count
                     ? __atomic_load_n(&ids[index], __ATOMIC_ACQUIRE) - 1
                     : IdT::none);
    }
    IdT remember(uint32_t index, IdT id) {
      if (index < count)
        __atomic_store_n(&ids[index], id.index + 1, __ATOMIC_RELEASE);
      return id;
    }

  private:
    size_t count;
    std::shared_ptr<uint32_t[]> ids;
  };

  struct Form {
    Opcode opcode = Opcode::Unknown;
    uint16_t numResults = 0;
    ShapeId shape;
    ArrayRef<OperandKind> kinds;
  };

  /// How many values and blocks an operand can refer to.
  struct Locals {
    uint32_t numValues = 0, numBlocks = 0;
    bool isInBody = false;
  };

  NameId decodeName(uint32_t index);
  StringRef spellName(uint32_t index, SmallVectorImpl<char> &storage);

  TypeId readNode(uint32_t reference, unsigned depth = 0) {
    TypeId known = types.lookup(reference - 1);
    return known ? known
                 : types.remember(reference - 1,
                                  decodeNode(reference - 1, depth));
  }
  TypeId decodeNode(uint32_t index, unsigned depth);
  /// A proper type, and not a list or a signature.
  TypeId readType(uint32_t reference) {
    TypeId type = readNode(reference);
    file.require(context[type].kind < TypeKind::List, "a type is misplaced");
    return type;
  }
  TypeId readNodeOfKind(uint32_t reference, TypeKind kind);
  TypeId readOptionalList(uint32_t reference) {
    return reference ? readNodeOfKind(reference, TypeKind::List) : TypeId();
  }
  IndexSubsetId readSubset(uint32_t reference);
  Form readForm(uint32_t index) {
    return index < forms.size() && forms[index].shape ? forms[index]
                                                      : decodeForm(index);
  }
  Form decodeForm(uint32_t index);
  FunctionRef readFunctionRef(const stored::FunctionRef &record);
  void readHeader(const stored::Symbol &record, Symbol &symbol);
  ArrayRef<NameId> readContents(const stored::Symbol &record, Symbol &symbol);
  const Body *readBody(Cursor &cursor);
  LocalName readLocalName(Cursor &cursor);
  Phrase readPhrase(Cursor &cursor);
  uint32_t readOperand(Cursor &cursor, OperandKind kind, Locals locals);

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
};

} // namespace witness

#endif // WITNESS_LIB_BINARY_DECODER_H
