"""Identity from references: which model wrote these lists of numbers?"""
