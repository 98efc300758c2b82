@_silgen_name("$ss5print_9separator10terminatoryypd_S2StF")
public func print(_ items: Any..., separator: String = " ", terminator: String = "\n") {
  for item in items { discard(item) }
}
