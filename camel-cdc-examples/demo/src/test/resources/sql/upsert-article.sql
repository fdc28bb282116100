MERGE dbo.Article AS target
USING (VALUES (:#ArticleID, :#${body[Content]}, :#${header.CamelCdcSqlErrorColumn})) AS source (ArticleID, Content, LeftOut)
ON target.ArticleID = source.ArticleID
WHEN MATCHED THEN UPDATE SET Content = source.Content, LeftOut = source.LeftOut
WHEN NOT MATCHED THEN INSERT (ArticleID, Content, LeftOut) VALUES (source.ArticleID, source.Content, source.LeftOut);
