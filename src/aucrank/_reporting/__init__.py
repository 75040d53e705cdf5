"""Every sentence about a result: the summary and the HTML report."""
