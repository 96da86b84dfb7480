"""Tables as merchants have them: finding the header, reading numbers and dates, and writing safe CSV."""
