"""Which labels are taken for one another, and which rows look wrongly labelled."""
