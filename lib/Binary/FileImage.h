// The bytes of a stored module, put together only as they are written.

#ifndef WITNESS_LIB_BINARY_FILEIMAGE_H
#define WITNESS_LIB_BINARY_FILEIMAGE_H

#include "Format.h"

namespace witness {

/// A FlatBuffer with gaps for its vectors, which stay where they were filled.
/// The gaps' pages are never touched, which spares a copy of the whole file.
class FileImage {
public:
  explicit FileImage(size_t capacity) : builder(capacity) {}

  /// The elements must be in the file's byte order, and outlive the image.
  template <typename T>
  auto addVector(ArrayRef<T> elements) {
    using Word = std::conditional_t<alignof(T) == 1, uint8_t, uint32_t>;
    static_assert(alignof(T) == sizeof(Word));
    StringRef bytes(reinterpret_cast<const char *>(elements.data()),
                    elements.size() * sizeof(T));
    // The builder's own function for structs aligns them to their size.
    Word *gap = nullptr;
    flatbuffers::uoffset_t offset =
        builder.CreateUninitializedVector(bytes.size() / sizeof(Word), &gap).o;
    flatbuffers::WriteScalar<flatbuffers::uoffset_t>(
        builder.GetCurrentBufferPointer(), elements.size());
    gaps.push_back({offset - sizeof(flatbuffers::uoffset_t), bytes});
    using Element = std::conditional_t<std::is_class_v<T>, const T *, T>;
    return flatbuffers::Offset<flatbuffers::Vector<Element>>(offset);
  }

  /// Writes the header, the finished FlatBuffer and the checksums.
  void write(raw_ostream &os) const;

  flatbuffers::FlatBufferBuilder builder;

private:
  struct Gap {
    /// A FlatBuffer is built from its end.
    size_t distanceFromEnd;
    StringRef bytes;
  };
  SmallVector<Gap, 16> gaps;
};

} // namespace witness

#endif // WITNESS_LIB_BINARY_FILEIMAGE_H
