MERGE dbo.DimProductCategory AS target
USING (VALUES (:#ProductCategoryID, :#Name)) AS source (ProductCategoryID, Name)
ON target.ProductCategoryID = source.ProductCategoryID
WHEN MATCHED THEN UPDATE SET Name = source.Name, [Deleted Flag] = 'F'
WHEN NOT MATCHED THEN INSERT (ProductCategoryID, Name, [Deleted Flag])
    VALUES (source.ProductCategoryID, source.Name, 'F');
