EXEC sys.sp_cdc_enable_db;
EXEC sys.sp_cdc_enable_table @source_schema = N'dbo', @source_name = N'Orders', @role_name = NULL, @supports_net_changes = 0;
GO
CREATE LOGIN cdcsql WITH PASSWORD = 'Choose-your-own-1';
CREATE USER cdcsql FOR LOGIN cdcsql;
GRANT SELECT ON SCHEMA::cdc TO cdcsql;
GRANT SELECT ON dbo.Orders TO cdcsql;
GO
CREATE SCHEMA cdcsql;
GO
GRANT CREATE TABLE TO cdcsql;
GRANT ALTER, SELECT, INSERT, UPDATE, DELETE ON SCHEMA::cdcsql TO cdcsql;
