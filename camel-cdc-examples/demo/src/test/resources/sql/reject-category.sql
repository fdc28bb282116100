MERGE dbo.RejectedCategory AS target
USING (VALUES (:#ProductCategoryID, :#${exception.message})) AS source (ProductCategoryID, Reason)
ON target.ProductCategoryID = source.ProductCategoryID
WHEN MATCHED THEN UPDATE SET Reason = source.Reason
WHEN NOT MATCHED THEN INSERT (ProductCategoryID, Reason) VALUES (source.ProductCategoryID, source.Reason);
