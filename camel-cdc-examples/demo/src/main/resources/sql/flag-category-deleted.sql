UPDATE dbo.DimProductCategory SET [Deleted Flag] = 'T' WHERE ProductCategoryID = :#ProductCategoryID
