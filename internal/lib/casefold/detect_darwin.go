package casefold

import "os"

// foldsEverywhere is true because even case-sensitive APFS ignores normalisation.
const foldsEverywhere = true

func declaration(*os.File) (folds, isKnown bool) { return true, true }
