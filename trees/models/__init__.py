"""Growing, pruning and using trees and forests."""
