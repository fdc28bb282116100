INSERT dbo.CategoryAudit (Position, CommitTime, Operation, ProductCategoryID, Name)
SELECT :#CamelCdcSqlPosition, :#CamelCdcSqlCommitTime, :#${header.__$operation}, :#ProductCategoryID, :#Name
WHERE NOT EXISTS (SELECT 1 FROM dbo.CategoryAudit WHERE Position = :#CamelCdcSqlPosition)
