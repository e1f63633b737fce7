"""The stages of the exact search. Each lowers the best cost or raises the bound, and reports to its state."""
